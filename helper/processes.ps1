# Ends a worker, or the cmd that launched one, and then all that it has started since $Since.
# With $Halt, the worker is halted by that and not killed.
function Stop-ProcessTree($Root, $Since, $Halt) {
    $tree, $born = @($Root.Id), @($Root.StartTime, $Since -ne $null)[0]
    $launcher = if ($Root.StartInfo.FileName -like '*\cmd.exe') { $Root.Id } else { -1 }
    if (!$Halt) {
        $Halt = { try { $Root.Kill() } catch { } }
        # PowerShell 7 forgets a parent that has died, but is quick to ask.
        if ($PSEdition -ne 'Core') { & $Halt }
    }
    # The second look finds what started during the first.
    foreach ($look in 1, 2) {
        $parents = @{}
        $young = foreach ($process in [Diagnostics.Process]::GetProcesses()) {
            if (($start = $process.StartTime) -ge $born) {
                @{ Process = $process; Id = $process.Id; IsNew = $start -ge $Since; IsConsole = $process.ProcessName -eq 'conhost'; IsInSession = $process.SessionId -eq $Root.Id }
                $parents[$process.Id] = $process.Parent.Id
            }
        }
        try {
            if ($PSEdition -ne 'Core') { foreach ($row in ([wmisearcher] 'SELECT ProcessId, ParentProcessId FROM Win32_Process').Get()) { $parents[[int] $row.ProcessId] = [int] $row.ParentProcessId } }
        } catch {
            # WMI is off.
            $counters = try { [Diagnostics.PerformanceCounterCategory]::new('Process').ReadCategory() } catch { @{} }
            foreach ($row in $counters['ID Process'].Values) { $parents[[int] $row.RawValue] = [int] $counters['Creating Process ID'][$row.InstanceName].RawValue }
        }
        if ($look -eq 1) { & $Halt }
        # On Linux, an orphan is still in the worker's session.
        $session = @(foreach ($each in $young) { if ($each.IsInSession) { $each.Id } })
        # Parents first, or a shell would go on to its next line.
        do {
            $count = $tree.Count
            foreach ($each in $young) {
                $parent = $parents[$each.Id]
                $isOurs = $parent -in $tree -or ($each.IsInSession -and $parent -notin $session)
                if ($isOurs -and $each.Id -notin $tree -and ($each.IsNew -or ($parent -eq $launcher -and !$each.IsConsole))) {
                    $tree += $each.Id
                    try { $each.Process.Kill() } catch { }
                }
            }
        } while ($tree.Count -gt $count)
    }
}
