# A child shell of the helper. It runs each script that arrives on its pipe in one scope, which
# makes it a session, and ends each one's output with the mark and an exit code.
# A request is one line: whether to report, then the script, its argument and its directory.

# As a closure it is a module, whose variables a command can neither see nor spoil.
& {
    param($handle, $mark, $inSession)
    $env:winshell_worker = $null
    $global:ProgressPreference = 'SilentlyContinue'
    if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }
    $utf8 = [Text.UTF8Encoding]::new($false)
    $requests = [IO.StreamReader]::new([IO.Pipes.AnonymousPipeClientStream]::new('In', $handle))

    # PowerShell's text leaves as UTF-8. The console's page stays, since native programs use it.
    function Open-Writers {
        foreach ($stream in [Console]::OpenStandardOutput(), [Console]::OpenStandardError()) {
            $writer = [IO.StreamWriter]::new($stream, $utf8)
            $writer.AutoFlush = $true
            $writer
        }
    }
    $out, $err = Open-Writers

    function Expand-Field($text) {
        $bytes = [IO.MemoryStream]::new()
        [IO.Compression.DeflateStream]::new([IO.MemoryStream][Convert]::FromBase64String($text), [IO.Compression.CompressionMode]0).CopyTo($bytes)
        , $bytes.ToArray()
    }

    function Write-Formatted($lines) {
        # 5.1 pads a table's last column to the full width.
        foreach ($line in $lines) { $out.WriteLine($(if ($line.Length -gt 4000) { $line.TrimEnd() } else { $line })) }
    }

    function Close-Formatter {
        if ($run.Formatter) { Write-Formatted $run.Formatter.End() }
        $run.Formatter = $null
    }

    # Only a sink of this name lets native programs write their own bytes straight to our streams.
    # Ours formats wide, and keeps the table that the real one drops at an exit or a throw.
    function global:Out-Default {
        process {
            if ($_ -is [string] -or $_ -is [int]) {
                if ($run.Formatter) { Close-Formatter }
                $out.WriteLine($_)
            } elseif ($_ -is [Management.Automation.ErrorRecord]) {
                $_ | Microsoft.PowerShell.Core\Out-Default
            } else {
                if (!$run.Formatter) {
                    $run.Formatter = { Microsoft.PowerShell.Utility\Out-String -Stream -Width 4096 }.GetSteppablePipeline()
                    $run.Formatter.Begin($true)
                }
                Write-Formatted $run.Formatter.Process($_)
            }
        }
    }

    # Runs on another thread when a line, or the pipe's end, arrives during a command. What earlier
    # commands started is left alone. On Linux, orphans are still in our session.
    $stop = {
        param($shell, $since, $next)
        $children = foreach ($process in [Diagnostics.Process]::GetProcesses()) {
            if ($process.StartTime -ge $since -and $process.Name -ne 'conhost') {
                $parent = if ($PSEdition -eq 'Core') { $process.Parent.Id } else { ([wmi]"Win32_Process.Handle=$($process.Id)").ParentProcessId }
                if ($parent -eq $PID -or ($process.SessionId -eq $PID -and $process.Id -ne $PID)) { $process }
            }
        }
        # The script first, or it would go on to its next statement.
        $shell.BeginStop($null, $null).AsyncWaitHandle.WaitOne(100)
        foreach ($process in $children) {
            if ($PSEdition -eq 'Core') { $process.Kill($true) } else { taskkill /T /F /PID $process.Id }
        }
        if (!$next.Result) { [Environment]::Exit(1) }
    }

    function Invoke-Script($text, $data, $next) {
        $run = @{}
        # The script gets writers of its own, since it may close them.
        $writers = Open-Writers
        [Console]::SetOut($writers[0])
        [Console]::SetError($writers[1])
        # The wrapper shows afterwards whether this script has set it.
        $global:LASTEXITCODE = [psobject]$global:LASTEXITCODE
        $global:WinshellOk = $null
        # Nested, so that exit ends only the script, and sets LASTEXITCODE.
        $shell = [powershell]::Create('CurrentRunspace').AddScript('. ([scriptblock]::Create($args[0]))' + ' $args[1]' * ($data.Length -gt 0) + '; if ($null -eq $WinshellOk) { $WinshellOk = $true }')
        $shell.Commands.Commands[0].MergeMyResults('Error', 'Output')
        if ($next) { $global:WinshellSince = [datetime]::Now.AddMilliseconds(-15) }
        # This thread will be busy, so the way to $stop is made of delegates.
        $stopper = [powershell]::Create().AddScript($stop).AddArgument($shell).AddArgument($WinshellSince).AddArgument($next)
        $stopping = [Threading.Tasks.Task[object]]::new([Delegate]::CreateDelegate([Func[object]], $stopper, [powershell].GetMethod('BeginInvoke', [type[]]@())))
        $signal = [Threading.CancellationTokenSource]::new()
        $armed = $signal.Token.Register([Delegate]::CreateDelegate([Action], $stopping, 'Start'))
        if ($next) { $next.GetAwaiter().OnCompleted([Delegate]::CreateDelegate([Action], $signal, 'Cancel')) }
        try {
            if ([scriptblock]::Create($text).Ast.EndBlock.Unnamed) { $text += "`n`n`$WinshellOk = `$?" }
            . $inSession $shell.AddArgument($text).AddArgument($data).AddCommand('Out-Default')
            # 5.1 counts a native program's redirected stderr as a failure.
            $code = if ($WinshellOk -or $global:LASTEXITCODE -is [psobject]) { 0 } else { [int]$global:LASTEXITCODE }
            if (!$code -and $WinshellOk -eq $false -and $global:Error[0].FullyQualifiedErrorId -notlike 'NativeCommandError*') { $code = 1 }
        } catch {
            $failure = $_.Exception.InnerException
            if ($failure -is [Management.Automation.ParseException]) { $err.WriteLine($failure.Message) }
            else { $err.Write((@($failure.ErrorRecord, $_ -ne $null)[0] | Microsoft.PowerShell.Utility\Out-String -Width 4096)) }
            $code = 1
        }
        $armed.Dispose()
        Close-Formatter
        if ($stopping.Status -eq 'Created') { return $code }
        $null = $stopping.Result.AsyncWaitHandle.WaitOne()
        'stopped'
    }

    # Shows the helper that this shell has come up.
    $out.Write('.')
    $next = $requests.ReadLineAsync()
    # Whatever PowerShell does for the first time is slow, so do it while no command waits.
    $null = Invoke-Script "`$null = Write-Output $(Expand-Field '')''"
    if (!$next.Wait(700)) { $null = Get-Item . | Out-String }
    while ($line = $next.Result) {
        $next = $requests.ReadLineAsync()
        $report, $text, $data, $directory = $line.Split(':')
        if (!$text) { continue }
        $code = 'nowhere'
        try {
            if ($directory) { Microsoft.PowerShell.Management\Set-Location -LiteralPath $utf8.GetString((Expand-Field $directory)) -ErrorAction Stop }
            $code = $null
            [Environment]::CurrentDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
        } catch { }
        if (!$code) { $code = Invoke-Script $utf8.GetString((Expand-Field $text)) (Expand-Field $data) $(if ($report) { $next }) }
        if ($report) { foreach ($writer in $out, $err) { $writer.Write("$mark<$code>") } }
    }
    [Environment]::Exit(0)
}.GetNewClosure() $args[0] $args[1] { $args[0].Invoke() }
