# Without a range, prints a file's size, hash and full path; with one, writes those bytes.
# Exit codes from 10 up are the refusals in files.rs.
param($data)
$path, $limit, $from, $count = [Text.Encoding]::UTF8.GetString($data).Split([char]0)
try {
    $file = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path)
    if ([IO.Directory]::Exists($file)) { exit 11 }
    if (![IO.File]::Exists($file)) { exit 12 }
    # A log that is still being written can be read too.
    $stream = [IO.File]::Open($file, 'Open', 'Read', 'ReadWrite')
    if ($count) {
        $stream.Position = $from
        $bytes = [IO.BinaryReader]::new($stream).ReadBytes($count)
        [Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)
    } else {
        if ($stream.Length -gt $limit) { exit 15 }
        $hash = [Convert]::ToBase64String([Security.Cryptography.SHA256]::Create().ComputeHash($stream))
        "$($stream.Position)"; $hash; $file
    }
    $stream.Close()
} catch { $_.Exception.GetBaseException().Message; exit 1 }
