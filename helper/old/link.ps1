# The helper's first part: the device's end of the link (docs/remote-link.md). It reads frames from
# the keyboard and paints frames on the screen; the controller decides about pace and repair.
# Given: $maxWidth, $maxHeight and $leave, and the loader's $got, $code and $inflate.
# Whatever changes these variables is dot-sourced. All parts run on Windows PowerShell 5.1 too.

# The user's profile may have turned it on.
Set-StrictMode -Off
$sha = [Security.Cryptography.SHA256]::Create()
$latin = [Text.Encoding]::GetEncoding(28591)
$clock = [Diagnostics.Stopwatch]::StartNew()
$isUnix = $PSVersionTable.Platform -eq 'Unix'
$width = [Math]::Min([Console]::WindowWidth, $maxWidth) - 1
# Packets that came ahead of their turn; rows not yet acknowledged; rows to paint again.
$early = @{}
$rows = @{}
$again = [Collections.Queue]::new()
$expected = $got.Count
$made = $painted = $acked = $poll = $answered = $slot = $heard = $due = $loaded = 0
$limit = $pace = 99
$lease = 60000
$typed = $inbox = $owed = $lap = ''
# Later parts fill these in.
$work = $finish = { }
$verbs = @{
    # The parts are one compressed text. Each is run as soon as it is whole.
    load = {
        $code += [Convert]::FromBase64String($id)
        $parts = & $inflate
        while ($loaded + 2 -lt $parts.Count) { . ([scriptblock]::Create($parts[++$loaded])) }
    }
    quit = { $lease = 0 }
}

function Get-Check($text) {
    [Convert]::ToBase64String($sha.ComputeHash($latin.GetBytes($text))).Substring(0, 6)
}

function Send-Text($text) {
    for ($at = 0; $at -lt $text.Length; $at += $count) {
        $count = [Math]::Min($text.Length - $at, $width - 8 - "$made".Length)
        $rows[$made] = "$made," + $text.Substring($at, $count)
        $made++
    }
}

function Receive-Frame($body) {
    $heard = $now
    $owed = $true
    $number, $text = $body.Split(',')
    if (!$number) {
        $poll, $ack, $limit, $pace, $lease, $missing = [int[]]$text
        while ($acked -lt $ack) { $rows.Remove($acked++) }
        while ($missing) {
            $from, $to, $missing = $missing
            foreach ($number in $from..$to) { $again.Enqueue($number) }
        }
    } elseif ($expected -le $number) { $early[+$number] = $text }
    while ($text = $early[$expected]) {
        $early.Remove($expected++)
        $inbox += $text
        while ($inbox.Contains('!')) {
            $request, $inbox = $inbox -split '!', 2
            $verb, $id, $a, $b, $c = $request -split ':', 5
            # A request that the controller withdrew halfway ends in a dash.
            if ($request[-1] -ne '-') { . $verbs[$verb] }
        }
    }
}

# The screen is a ring of rows, so that each stays in sight for as long as it can.
function Show-Page {
    $height = [Math]::Min([Console]::WindowHeight, $maxHeight)
    $page = @(for ($count = 1; $count -lt $height; $count++) {
        if ($again.Count) { $rows[$again.Dequeue()] }
        elseif ($painted -lt [Math]::Min($made, $limit)) { $rows[$painted++] }
    })
    if (!$again.Count) { $answered = $poll }
    foreach ($row in $page + ",$answered,$painted,$expected,$($early.Keys -join ',')" -ne $null) {
        if ($slot -ge $height) { $slot = 0; $lap = !$lap }
        # Only changed cells are sent, so one that was lost stays wrong until its value changes.
        # Hence the check changes ends with each lap, and a short row starts anywhere.
        $check = Get-Check "<$row"
        $row = if ($lap) { "$check$row." } else { "$row$check." }
        [Console]::SetCursorPosition(0, $slot++)
        [Console]::Write($row.PadLeft($now % $width).PadRight($width))
    }
    $due = $now + $pace * ($page.Count + 1) / $height
    $owed = $false
}

$pages = if (!$isUnix) {
    foreach ($name in 'ACP', 'OEMCP') { [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Nls\CodePage', $name, 0) }
}
[Console]::Clear()
. Send-Text "h:$([Math]::Min([Console]::WindowHeight, $maxHeight) * $width):$($pages -join ':')!"

try {
    while (($now = $clock.ElapsedMilliseconds) -lt $heard + $lease) {
        # One frame a turn, or a flood of keys would keep us from answering.
        while ($isTyping = [Console]::KeyAvailable) {
            $typed += [Console]::ReadKey($true).KeyChar
            if ($typed[-1] -eq '.') {
                if ($typed -match '(.{6})(.+)\.' -and $Matches[1] -ceq (Get-Check ">$($Matches[2])")) { . Receive-Frame $Matches[2] }
                $typed = ''
                break
            }
        }
        $reads = @(. $work)
        # While a row is unacknowledged the status is repeated, in case the last rows were lost.
        if ($now -ge $due -and ($owed -or $again.Count -or $painted -lt [Math]::Min($made, $limit) -or ($acked -lt $painted -and $now -gt $due + 4 * $pace))) { . Show-Page }
        if (!$isTyping) { $null = [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]($reads + [Threading.Tasks.Task]::Delay(8))) }
    }
} catch {
    # A shell that exits at once loses its last frame.
    [Console]::Write("`nError: $($_.FullyQualifiedErrorId) $_")
    Start-Sleep 3
} finally {
    . $finish
    . $leave
    [Environment]::Exit(0)
}
