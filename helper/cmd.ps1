# Runs a cmd command on the worker's streams. In a session, the directory and variables that it
# leaves become the worker's own, and so the next command's.
# argument.bin holds cmd's line, the variables that it needs and any batch file, parted by NULs.
param($Job)

$directory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
if ($directory.StartsWith('\\')) {
    # cmd would only warn, and run the command in C:\Windows.
    [Console]::Error.WriteLine("cmd cannot work in the network directory $directory, so nothing ran. Use shell ""powershell"", or a local workdir and full paths.")
    exit 1
}

$argument = [IO.File]::ReadAllBytes("$Job/argument.bin")
$batchStart = [Array]::LastIndexOf($argument, [byte]0) + 1
$line, $variables = [Text.Encoding]::UTF8.GetString($argument, 0, $batchStart - 1).Split([char]0)
$batchFile, $saveFile, $stateFile = foreach ($name in 'command.cmd', 'save-state.cmd', 'save-state.txt') { [IO.Path]::GetFullPath("$Job/$name") }

$start = [Diagnostics.ProcessStartInfo]::new($(if ($env:ComSpec) { $env:ComSpec } else { 'cmd' }), "/d /s /c `"$line`"")
$start.UseShellExecute = $false
$start.WorkingDirectory = $directory
foreach ($variable in $variables) {
    $name, $value = $variable -split '=', 2
    $start.EnvironmentVariables[$name] = $value
}
if ($batchStart -lt $argument.Length) {
    $file = [IO.File]::Create($batchFile)
    $file.Write($argument, $batchStart, $argument.Length - $batchStart)
    $file.Close()
    $start.EnvironmentVariables['WINSHELL_BATCH'] = $batchFile
}
if ($line.Contains('%WINSHELL_SAVE_STATE%')) {
    [IO.File]::WriteAllLines($saveFile, [string[]](
        '@if "%1"=="failed" (set _WCODE=%errorlevel%& exit /b 0)',
        '@"%ComSpec%" /d /u /c "cd&set">"%~dpn0.txt"',
        '@exit /b %_WCODE%'))
    $start.EnvironmentVariables['WINSHELL_SAVE_STATE'] = $saveFile
    $start.EnvironmentVariables['_WCODE'] = '0'
}

try { $process = [Diagnostics.Process]::Start($start) } catch {
    [Console]::Error.WriteLine("cmd could not be started: $($_.Exception.GetBaseException().Message)")
    exit 1
}
# A loop notices a stop, which one long wait would not.
while (!$process.WaitForExit(30)) { }

if ([IO.File]::Exists($stateFile)) {
    $directory, $variables = [IO.File]::ReadAllLines($stateFile, [Text.Encoding]::Unicode)
    # The environment may hold secrets.
    [IO.File]::Delete($stateFile)
    Microsoft.PowerShell.Management\Set-Location -LiteralPath $directory
    $left = @{}
    foreach ($name in [Environment]::GetEnvironmentVariables().Keys -notlike '=*') { $left[$name] = [NullString]::Value }
    foreach ($variable in $variables) {
        if ($variable -match '^(?!(?:_W(?:\d+|CODE|CALL)|WINSHELL_BATCH|WINSHELL_SAVE_STATE)=)(.+?)=(.*)') { $left[$Matches[1]] = $Matches[2] }
    }
    foreach ($entry in $left.GetEnumerator()) { [Environment]::SetEnvironmentVariable($entry.Key, $entry.Value) }
}
exit $process.ExitCode
