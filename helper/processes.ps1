# Ends a worker, or the cmd that launched one, and all that it has started since $Since.
function Stop-ProcessTree($Root, $Since = $Root.StartTime, [switch] $SpareRoot) {
    $tree, $born = @($Root.Id), @($Root.StartTime, $Since -ne $null)[0]
    $launcher = if ($Root.StartInfo.FileName -like '*\cmd.exe') { $Root.Id } else { -1 }
    # PowerShell 7 forgets a parent that has died, but is quick to ask.
    $isCore = $PSEdition -eq 'Core'
    if (!$SpareRoot -and !$isCore) { try { $Root.Kill() } catch { } }
    # The second look finds what started during the first.
    foreach ($look in 1, 2) {
        $parents = @{}
        $young = foreach ($process in [Diagnostics.Process]::GetProcesses()) { if ($process.StartTime -ge $born) { $process; $parents[$process.Id] = $process.Parent.Id } }
        if (!$SpareRoot -and $isCore) { try { $Root.Kill() } catch { } }
        try {
            if (!$isCore) { foreach ($row in ([wmisearcher] 'SELECT ProcessId, ParentProcessId FROM Win32_Process').Get()) { $parents[[int] $row.ProcessId] = [int] $row.ParentProcessId } }
        } catch {
            # WMI is off.
            $counters = [Diagnostics.PerformanceCounterCategory]::new('Process').ReadCategory()
            foreach ($row in $counters['ID Process'].Values) { $parents[[int] $row.RawValue] = [int] $counters['Creating Process ID'][$row.InstanceName].RawValue }
        }
        # On Linux, an orphan is still in the worker's session.
        $session = @(foreach ($process in $young) { if ($process.SessionId -eq $Root.Id) { $process.Id } })
        # Parents first, or a shell would go on to its next line.
        do {
            $count = $tree.Count
            foreach ($process in $young) {
                $id, $parent = $process.Id, $parents[$process.Id]
                $isOurs = $parent -in $tree -or ($id -in $session -and $parent -notin $session)
                if ($isOurs -and $id -notin $tree -and ($process.StartTime -ge $Since -or ($parent -eq $launcher -and $process.ProcessName -ne 'conhost'))) {
                    $tree += $id
                    try { $process.Kill() } catch { }
                }
            }
        } while ($tree.Count -gt $count)
    }
}
