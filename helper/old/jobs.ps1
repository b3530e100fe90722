# The helper's third part: passes jobs to workers, and keeps their output until it is fetched.
# A request's fields are in $id, $a, $b and $c; see message.rs. Given: $half, of the output cap.

$workers = @{}
$scripts = @{}
$ranAt = 0

$verbs += @{
    define = { $scripts[$id] = $a }
    run = {
        if (!$workers[$id]) {
            if (!$spares.Count) { Start-Worker }
            $workers[$id] = $spares.Dequeue()
        }
        $worker = $workers[$id]
        $ranAt = $now
        if ($a) { $worker.Eager = $a }
        $bytes = $latin.GetBytes("${a}:$($scripts[$b])$c`n")
        if ($worker.Process.HasExited) { $worker.Gone = $a }
        else { try { $worker.Pipe.Write($bytes, 0, $bytes.Length) } catch { } }
    }
    get = { . Send-Text (Get-Chunk $id $a $b $c) }
    kill = { try { $workers[$id].Process.Kill() } catch { } }
    # At the end of its pipe a worker stops its job, if it has one, and exits.
    end = { if ($workers[$id]) { $workers[$id].Pipe.Dispose(); $workers.Remove($id) } }
}

function Get-Chunk($id, $index, $from, $count) {
    $packed = [IO.MemoryStream]::new()
    $deflate = [IO.Compression.DeflateStream]::new($packed, [IO.Compression.CompressionMode]1)
    $deflate.Write($workers[$id].Streams[$index].Result.GetBuffer(), $from, $count)
    $deflate.Close()
    "c:${id}:${index}:${from}:$([Convert]::ToBase64String($packed.ToArray()))!"
}

# Keeps both ends of a stream, up to the mark with which a worker ends a command's output.
function Read-Stream($stream) {
    $bytes = $stream.Bytes
    $count = $stream.Read.Result
    $stream.Read = $null
    if ($count) {
        $from = [Math]::Max(0, $bytes.Length - 64)
        $bytes.Write($stream.Buffer, +$stream.Greeting, $count - $stream.Greeting)
        $stream.Greeting = 0
        $stream.Read = $stream.Pipe.ReadAsync($stream.Buffer, 0, 65536)
        $found = [regex]::Match($latin.GetString($bytes.GetBuffer(), $from, $bytes.Length - $from), "$mark<(.+?)>")
        if ($found.Success) {
            $stream.Code = $found.Groups[1].Value
            $bytes.SetLength($from + $found.Index)
        } elseif ($bytes.Length -gt 3 * $half + 64) {
            [Buffer]::BlockCopy($bytes.GetBuffer(), 2 * $half, $bytes.GetBuffer(), $half, $bytes.Length - 2 * $half)
            $bytes.SetLength($bytes.Length - $half)
            $stream.Dropped += $half
        }
    }
}

# Reports a command's end, with the last and the first of its output: most often, all of it.
function Send-Result($code) {
    $text = "f:${id}:${code}:$(+$worker.Process.HasExited)"
    $chunks = foreach ($index in 0, 1) {
        $stream = $worker.Streams[$index]
        $stream.Result = $stream.Bytes
        $length = $stream.Bytes.Length
        $text += ":${length}:$($stream.Dropped)"
        $stream.Bytes = [IO.MemoryStream]::new()
        $stream.Dropped = $stream.Code = 0
        $from = 0
        if ($length -gt 1024 + $worker.Eager) {
            Get-Chunk $id $index ($length - 1024) 1024
            Get-Chunk $id $index 0 1024
            $from = 1024
            $length = +$worker.Eager
        }
        for (; $from -lt $length; $from += 16384) { Get-Chunk $id $index $from ([Math]::Min(16384, $length - $from)) }
    }
    $worker.Eager = ''
    . Send-Text "$text!$(-join $chunks)"
}

# One turn of the main loop. Returns the reads that it may wait for.
$work = {
    foreach ($id in $workers.Keys) {
        $worker = $workers[$id]
        $open = @(foreach ($stream in $worker.Streams) {
            if (!$stream.Code -and $stream.Read.IsCompleted) { Read-Stream $stream }
            if (!$stream.Code -and $stream.Read) { $stream.Read }
        })
        $open
        if (!$worker.Eager) { continue }
        if ($worker.Gone) { . Send-Result 'gone' }
        elseif (!$open -and $worker.Streams[0].Code) { . Send-Result $worker.Streams[0].Code }
        elseif (!$worker.Process.HasExited) { $worker.Seen = $now }
        # A process that the worker left behind may hold its pipes open.
        elseif (!$open -or $now -gt $worker.Seen + 500) {
            . Send-Result $(if ($worker.Streams[0].Greeting) { 'gone' } else { $worker.Process.ExitCode })
        }
    }
    # Not at once, which would slow a short job down.
    if ($spares.Count -lt 2 -and $now -gt $ranAt + 80) { Start-Worker }
}

$finish = {
    $all = @($workers.Values) + $spares.ToArray()
    foreach ($worker in $all) { $worker.Pipe.Dispose() }
    foreach ($worker in $all) { $null = $worker.Process.WaitForExit(5000) }
}
