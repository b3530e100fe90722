# Deletes all that dsh-winshell keeps on this PC, unless it is in use. What this very job and its
# host hold goes when they end.
param($Job)

$ErrorActionPreference = 'Stop'
$Controller = [IO.File]::ReadAllText("$Job/argument.bin")
. "$PSScriptRoot/common.ps1"
$ownJob = [IO.Path]::GetFileName($Job)
$others = @(Get-ChildItem -LiteralPath $root -Recurse -File -Force |
    Where-Object { $_.Directory.Name -ne $ownJob -and $_.Name -ne "host-$Controller.txt" })
if ($others | Where-Object { $_.Name -match '^(job\.json|host-.*)$' -and (Test-Held $_.FullName) }) { exit 10 }
foreach ($file in $others) { $file.Delete() }
Get-ChildItem -LiteralPath $root, "$root/jobs" -Directory |
    Where-Object { !$_.GetFileSystemInfos() } |
    ForEach-Object { $_.Delete() }
