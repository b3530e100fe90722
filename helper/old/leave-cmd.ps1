# When cmd was the way in, the terminal session lasts until that cmd ends too.
$parent = if ($PSEdition -eq 'Core') { (Get-Process -Id $PID).Parent } else { Get-Process -Id (Get-CimInstance Win32_Process -Filter "ProcessId=$PID").ParentProcessId }
if ($parent.Name -eq 'cmd') { $parent.Kill() }
