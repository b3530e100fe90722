# Runs a cmd command on the worker's streams. In a session, the directory and variables that it
# leaves become the worker's own, and so the next command's.
param($data)
$keep, $line, $batch, $variables = [Text.Encoding]::UTF8.GetString($data).Split([char]0)
$temp = [IO.Path]::GetTempPath() + "winshell-$([guid]::NewGuid())"
$start = [Diagnostics.ProcessStartInfo]::new(("$env:ComSpec", 'cmd' -ne '')[0])
$start.UseShellExecute = $false
foreach ($variable in $variables) {
    $name, $value = $variable -split '=', 2
    $start.EnvironmentVariables[$name] = $value
}
try {
    if ($batch) {
        [IO.File]::WriteAllBytes("$temp.cmd", [Convert]::FromBase64String($batch))
        $line = "call `"$temp.cmd`""
    }
    if ($keep) {
        [IO.File]::WriteAllLines("$temp-state.cmd", [string[]]('@set _WCODE=%errorlevel%', '@"%ComSpec%" /d /u /c "cd&set">"%~dpn0.txt"', '@exit /b %_WCODE%'))
        $line += "&call `"$temp-state.cmd`""
    }
    $start.Arguments = "/d /s /c `"$line`""
    $process = [Diagnostics.Process]::Start($start)
    $process.WaitForExit()
    if ([IO.File]::Exists("$temp-state.txt")) {
        $directory, $variables = [IO.File]::ReadAllLines("$temp-state.txt", [Text.Encoding]::Unicode)
        Set-Location -LiteralPath $directory
        $left = @{}
        foreach ($name in [Environment]::GetEnvironmentVariables().Keys -notlike '=*') { $left[$name] = [NullString]::Value }
        foreach ($variable in $variables) { if ($variable -match '^(?!_W(\d+|CODE)=)(.+?)=(.*)') { $left[$Matches[2]] = $Matches[3] } }
        foreach ($name in $left.Keys) { [Environment]::SetEnvironmentVariable($name, $left[$name]) }
    }
    exit $process.ExitCode
} catch {
    [Console]::Error.WriteLine($_.Exception.GetBaseException().Message)
    exit 1
} finally {
    foreach ($end in '.cmd', '-state.cmd', '-state.txt') { [IO.File]::Delete("$temp$end") }
}
