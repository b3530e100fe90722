# One step of an upload, chosen by the first byte: begin, write or finish. The bytes gather in a
# part file beside the destination. Exit codes from 10 up are the refusals in files.rs.
param($data)
try {
    if ($data[0] -eq 0) {
        $null, $path, $name, $global:hash, $global:overwrite = [Text.Encoding]::UTF8.GetString($data).Split([char]0)
        $global:file = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path)
        if ([IO.Directory]::Exists($file)) { exit 11 }
        if ([IO.File]::Exists($file) -and !$overwrite) { exit 10 }
        $folder = [IO.Path]::GetDirectoryName($file)
        if (![IO.Directory]::Exists($folder)) { exit 13 }
        $global:part = [IO.Path]::Combine($folder, $name)
    }
    $stream = [IO.File]::Open($part, 'OpenOrCreate')
    try {
        if ($data[0] -eq 0) { $global:at = $stream.Length; "$at"; $file }
        elseif ($data[0] -eq 2) { $found = [Convert]::ToBase64String([Security.Cryptography.SHA256]::Create().ComputeHash($stream)) }
        # After a failed write, later ones must not land in its place.
        elseif (!$failure) {
            $stream.Position = $at
            $stream.Write($data, 1, $data.Length - 1)
            $global:at = $stream.Position
        }
    } finally { $stream.Close() }
    if ($data[0] -eq 2 -and !$failure) {
        if ($found -cne $hash) { [IO.File]::Delete($part); exit 14 }
        if ($overwrite -and [IO.File]::Exists($file)) { [IO.File]::Replace($part, $file, [NullString]::Value) } else { [IO.File]::Move($part, $file) }
    }
} catch { $global:failure = $_.Exception.GetBaseException().Message }
if ($failure -and $data[0] -ne 1) { $failure; exit 1 }
