# dsh-winshell: saves script files beside this one. They come compressed, and run only once their
# hashes have been checked.
param($Request)

$null, $names, $sizes, $packed = $Request -split ':'
$bytes = [IO.MemoryStream][Convert]::FromBase64String($packed)
$reader = [IO.BinaryReader][IO.Compression.DeflateStream]::new($bytes, [IO.Compression.CompressionMode]::Decompress)
foreach ($name in $names -split ',') {
    $size, $sizes = $sizes -split ','
    [IO.File]::WriteAllBytes("$PSScriptRoot/$name.ps1", $reader.ReadBytes($size))
}
