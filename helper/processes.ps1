# Ends a worker and what it started. Processes older than $Since, and theirs, are spared.
function Stop-ProcessTree($Root, $Since = $Root.StartTime, [switch]$SpareRoot) {
    $parents = @{}
    # PowerShell 7 forgets a parent that has died, but is quick to ask.
    $young = foreach ($process in [Diagnostics.Process]::GetProcesses()) {
        if ($process.StartTime -ge $Since -and $process.Id -ne $Root.Id) { $process; $parents[$process.Id] = $process.Parent.Id }
    }
    if (!$SpareRoot) { try { $Root.Kill() } catch { } }
    if ($young -and $PSEdition -ne 'Core') {
        try {
            foreach ($row in ([wmisearcher]'SELECT ProcessId, ParentProcessId FROM Win32_Process').Get()) { $parents[[int]$row.ProcessId] = [int]$row.ParentProcessId }
        } catch {
            # WMI is off.
            $counters = [Diagnostics.PerformanceCounterCategory]::new('Process').ReadCategory()
            foreach ($row in $counters['ID Process'].Values) { $parents[[int]$row.RawValue] = [int]$counters['Creating Process ID'][$row.InstanceName].RawValue }
        }
    }
    $tree = @($Root.Id)
    # On Linux, an orphan is still in the worker's session.
    $session = @(foreach ($process in [Diagnostics.Process]::GetProcesses()) { if ($process.SessionId -eq $Root.Id) { $process.Id } })
    # Parents first, or a shell would go on to its next line.
    do {
        $count = $tree.Count
        foreach ($process in $young) {
            $parent = $parents[$process.Id]
            if ($process.Id -notin $tree -and ($parent -in $tree -or ($process.Id -in $session -and $parent -notin $session))) {
                $tree += $process.Id
                try { $process.Kill() } catch { }
            }
        }
    } while ($tree.Count -gt $count)
}
