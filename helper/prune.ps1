# Loaded by the job host: deletes ended jobs after a week, or the oldest of them past 1 GiB in all,
# and versions of the helper that nobody has used for a week.

function Remove-Stale {
    $weekAgo = [datetime]::UtcNow.AddDays(-7)
    $total = 0
    $newestFirst = Get-ChildItem -LiteralPath "$root/jobs" -Directory | Sort-Object LastWriteTimeUtc -Descending
    $stale = @(foreach ($folder in $newestFirst) {
        foreach ($file in $folder.GetFiles()) { $total += $file.Length }
        # A job that has just ended may still be on its way to a controller.
        $isCrowdedOut = $total -gt 1gb -and $folder.LastWriteTimeUtc -lt [datetime]::UtcNow.AddHours(-1)
        if ($isCrowdedOut -or $folder.LastWriteTimeUtc -lt $weekAgo) { $folder }
    })
    $stale += @(Get-ChildItem -LiteralPath $root -Directory -Filter 'helper-*' | Where-Object LastWriteTimeUtc -lt $weekAgo)
    foreach ($folder in $stale) {
        $inUse = @($folder.GetFiles('job.json')) + $folder.GetFiles('host-*') | Where-Object { Test-Held $_.FullName }
        if (!$inUse) { try { $folder.Delete($true) } catch { } }
    }
}

# Another host may be pruning too.
try { Remove-Stale } catch { }
