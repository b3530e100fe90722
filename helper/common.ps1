# What the terminal and the job host both use.

$isUnix = $PSVersionTable.Platform -eq 'Unix'
$root = [IO.Path]::GetDirectoryName($PSScriptRoot)
# A running job host holds this file open, with the name of its pipe in it.
$hostFile = "$PSScriptRoot/host-$Controller.txt"

function Test-Held($Path) {
    if (![IO.File]::Exists($Path)) { return $false }
    try { [IO.File]::Open($Path, 'Open', 'Write', $(if ($isUnix) { 'None' } else { 'ReadWrite' })).Close(); $false } catch { $true }
}

function New-HeldFile($Path, $Text) {
    $writer = [IO.StreamWriter][IO.File]::Open($Path, 'Create', 'ReadWrite', 'Read')
    $writer.Write($Text)
    $writer.Flush()
    $writer
}

function Read-SharedText($Path) {
    $reader = [IO.StreamReader][IO.File]::Open($Path, 'Open', 'Read', 'ReadWrite, Delete')
    $reader.ReadToEnd()
    $reader.Close()
}

# How to run one of our scripts in a new PowerShell, away from this console. On Unix, $Tail ends
# the line that sh runs.
function New-ShellStart($Script, $Arguments, $Tail) {
    $program = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    $Arguments = "-NoProfile -NonInteractive -InputFormat None -ExecutionPolicy RemoteSigned -File `"$PSScriptRoot/$Script.ps1`" $Arguments"
    if ($isUnix) {
        $program = '/bin/sh'
        $line = 'exec $(command -v setsid || echo nohup) \"$@\"'
        $Arguments = "-c `"$line $Tail`" sh `"$PSHOME/pwsh`" $Arguments"
    }
    $start = [Diagnostics.ProcessStartInfo]::new($program, $Arguments)
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $true
    $start
}
