# Runs the jobs that the host names on the pipe, all in one scope, which makes it a session.
# Each job's output ends with the mark and a verdict. Commands get a thread of their own.
param($Pipe, $Mark)

. "$PSScriptRoot/processes.ps1"
$library = [IO.Path]::Combine($PSScriptRoot, 'command.ps1')
$requests = [IO.StreamReader]::new([IO.Pipes.AnonymousPipeClientStream]::new('In', $Pipe))
$streams = [Console]::OpenStandardOutput(), [Console]::OpenStandardError()
$self = [Diagnostics.Process]::GetCurrentProcess()
$runspace = [runspacefactory]::CreateRunspace($Host)
$runspace.ApartmentState = [Threading.Thread]::CurrentThread.ApartmentState
$runspace.ThreadOptions = 'ReuseThread'
$runspace.Open()

function New-Shell($script) {
    $shell = [powershell]::Create().AddScript($script)
    $shell.Runspace = $runspace
    $shell
}

$module, $inSession = (New-Shell { $PROFILE = $args[1]; New-Module { . $args[0]; Export-ModuleMember } -ArgumentList $args[0]; { $args[0].Invoke() } }).AddArgument($library).AddArgument($PROFILE).Invoke()

$runJob = $module.NewBoundScriptBlock({
    param($kind, $job, $helper, $inSession)
    if ($kind -eq 'export') { return & "$helper/fork.ps1" -Job $job -Save }
    if ([IO.File]::Exists("$job/state.ready")) { & "$helper/fork.ps1" -Job $job }
    if ([IO.File]::Exists("$job/directory.txt")) {
        try { Microsoft.PowerShell.Management\Set-Location -LiteralPath ([IO.File]::ReadAllText("$job/directory.txt")) -ErrorAction Stop } catch { return 'nowhere' }
    }
    try { [Environment]::CurrentDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath } catch { }
    if ($kind -eq 'powershell') {
        # 5.1 needs the BOM.
        [IO.File]::WriteAllText("$job/command.ps1", [IO.File]::ReadAllText("$job/command.txt"), [Text.Encoding]::UTF8)
        $errors = $null
        $tree = [Management.Automation.Language.Parser]::ParseFile("$job/command.ps1", [ref]$null, [ref]$errors)
        $command = if ($errors) { { foreach ($each in $errors) { [Console]::Error.WriteLine("$($each.Message)`nAt line $($each.Extent.StartLineNumber): $($each.Extent.StartScriptPosition.Line.Trim())") }; exit 1 } } else { $tree.GetScriptBlock() }
    } else {
        $command = { if ($kind) { & "$helper/$kind.ps1" -Job $job } }
    }
    Invoke-UserCommand $command $inSession
})

function Start-Request($kind, $job) {
    $script:shell = (New-Shell '& $args[0] $args[1] $args[2] $args[3] $args[4]').AddParameters(@($runJob, $kind, $job, $PSScriptRoot, $inSession))
    $script:running = $shell.BeginInvoke()
}

# A statement that ends in a command notices a stop. One that calls a method does not.
function Test-InCommand {
    $statement = [Management.Automation.Language.Parser]::ParseInput(@($runspace.Debugger.GetCallStack())[0].Position.Text, [ref]$null, [ref]$null).EndBlock.Statements[0]
    $statement.PipelineElements.CommandElements -or $statement.Right.PipelineElements.CommandElements
}

# The session is kept only if nothing more of the command can run.
function Stop-Request {
    Stop-ProcessTree $self $since {
        $cleansUp = $runspace.Debugger.GetCallStack() | Where-Object { $_.ScriptName -ne $library -and $_.Position.StartScriptPosition.GetFullScript() -match '\b(finally|clean)\s*{' }
        $script:isKept = !$cleansUp -and $shell.BeginStop($null, $null) -and ($running.AsyncWaitHandle.WaitOne(100) -or (Test-InCommand))
        # Holds the command at its next statement.
        if (!$isKept) { Enable-RunspaceDebug $runspace -BreakAll }
    }
    if ($isKept -and $running.AsyncWaitHandle.WaitOne(700)) { return }
    Write-Verdict lost
    $self.Kill()
}

function Write-Verdict($verdict) {
    $bytes = [Text.Encoding]::ASCII.GetBytes([char]1 + "$Mark<$verdict>")
    foreach ($stream in $streams) { $stream.Write($bytes, 0, $bytes.Length) }
}

$streams[0].WriteByte([char]'.')
$next = $requests.ReadLineAsync()
# Whatever PowerShell does for the first time is slow, so do it while no job waits.
Start-Request
$null = $shell.EndInvoke($running)
if (!$next.Wait(500)) { $null = Get-Item . | Out-String }

$waiting = [Collections.Queue]::new()
while ($waiting.Count -or $next.Result) {
    if (!$waiting.Count) { $waiting.Enqueue($next.Result); $next = $requests.ReadLineAsync() }
    if ($waiting.Dequeue() -notmatch '^(?:run )?(\w+) (.+)') { continue }
    $kind, $job = $Matches[1, 2]
    $since = [datetime]::Now.AddMilliseconds(-15)
    Start-Request $kind $job
    $verdict = $null
    while (!$verdict -and [Threading.WaitHandle]::WaitAny(($running.AsyncWaitHandle, $next.AsyncWaitHandle))) {
        if (!$next.Result -or $next.Result -eq 'stop') { Stop-Request; $verdict = 'stopped' }
        else { $waiting.Enqueue($next.Result); $next = $requests.ReadLineAsync() }
    }
    if ($next.IsCompleted -and !$next.Result) { break }
    if ($kind -eq 'export') { continue }
    if (!$verdict) { $verdict = try { $shell.EndInvoke($running)[0] } catch { [Console]::Error.WriteLine("$_"); 1 } }
    # Input that the job left unread is not the next job's.
    $null = [Console]::OpenStandardInput().CopyToAsync([IO.Stream]::Null).Wait(100)
    Write-Verdict $verdict
}
[Environment]::Exit(0)
