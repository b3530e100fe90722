# The helper's second part: starts workers, the child shells that run worker.ps1. A shell takes a
# while to start, so the first two do that while the third part is typed. Given: $workerScript.

$env:winshell_worker = $workerScript
$mark = [guid]::NewGuid()
$spares = [Collections.Queue]::new()
# On Windows each pending read holds a thread, and the pool is slow to grow.
$null = [Threading.ThreadPool]::SetMinThreads(200, 200)

function Start-Worker {
    # With room for a long command, so that writing never waits for the worker.
    $pipe = [IO.Pipes.AnonymousPipeServerStream]::new('Out', 'Inheritable', 1mb)
    $start = [Diagnostics.ProcessStartInfo]::new([Diagnostics.Process]::GetCurrentProcess().MainModule.FileName, "-NoProfile -NonInteractive -ExecutionPolicy RemoteSigned -Command . ([scriptblock]::Create(`$env:winshell_worker)) '$($pipe.GetClientHandleAsString())' '$mark'")
    # A worker is kept off our terminal: by a console of its own, or on Linux by a session.
    if ($isUnix -and [IO.File]::Exists('/bin/setsid')) {
        $start.Arguments = "`"$PSHOME/pwsh`" " + $start.Arguments
        $start.FileName = '/bin/setsid'
    }
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $process = [Diagnostics.Process]::Start($start)
    $process.StandardInput.Close()
    $pipe.DisposeLocalCopyOfClientHandle()
    $streams = foreach ($reader in $process.StandardOutput, $process.StandardError) {
        $buffer = [byte[]]::new(65536)
        @{ Pipe = $reader.BaseStream; Buffer = $buffer; Read = $reader.BaseStream.ReadAsync($buffer, 0, 65536); Bytes = [IO.MemoryStream]::new(); Dropped = 0 }
    }
    $streams[0].Greeting = 1
    $spares.Enqueue(@{ Process = $process; Pipe = $pipe; Streams = $streams })
}

Start-Worker
Start-Worker
