# Part of worker.ps1: stops a session's command and what it started. The session is kept only if
# nothing more of the command can run. Gives whether that is so.

# A statement that ends in a command notices a stop. One that calls a method does not.
function Test-InCommand {
    $text = @($runspace.Debugger.GetCallStack())[0].Position.Text
    $statement = [Management.Automation.Language.Parser]::ParseInput($text, [ref] $null, [ref] $null).EndBlock.Statements[0]
    $statement.PipelineElements.CommandElements -or $statement.Right.PipelineElements.CommandElements
}

# PowerShell's own stop would run such a block.
function Test-Finally {
    foreach ($frame in $runspace.Debugger.GetCallStack()) {
        if ($frame.ScriptName -ne $library -and $frame.Position.StartScriptPosition.GetFullScript() -match '\b(finally|clean)\s*[{#<]') { return $true }
    }
}

Stop-ProcessTree $self $since {
    $script:isKept = !(Test-Finally) -and $shell.BeginStop($null, $null) -and ($running.AsyncWaitHandle.WaitOne(100) -or (Test-InCommand))
    if (!$isKept) { & $freeze }
}
$isKept -and $running.AsyncWaitHandle.WaitOne(3000)
