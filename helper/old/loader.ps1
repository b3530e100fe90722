# Typed at the terminal's prompt, as one line. It collects the numbered pieces of the helper's first
# part, shows the numbers that it has, and runs that part if its hash is right. Every character costs
# time and may be lost. The controller fills in $COUNT, LENGTH, HASH and TAG.
& {
    try {
        $c = [Console];
        $c::Clear();
        $got = @{};
        while ($got.Count -lt $COUNT) {
            $s = '';
            do {
                # Without a controller, end the session.
                for ($t = 0; !$c::KeyAvailable; Start-Sleep -Milliseconds 9) { if (++$t -gt 4000) { exit } };
                $s += $c::ReadKey($true).KeyChar
            } until ($s[-1] -eq '.');
            if ($s -match '^(\d\d)-([^-]{LENGTH})\.') { $got[+$Matches[1]] = $Matches[2]; $c::Write("$($got.Keys -replace '.+','<TAG$0>')") }
        };
        $code = [Convert]::FromBase64String(-join $got[0..99]);
        $inflate = {
            [IO.StreamReader]::new([IO.Compression.DeflateStream]::new(
            [IO.MemoryStream][byte[]]$code, [IO.Compression.CompressionMode]0)).ReadToEnd().Split('~')
        };
        if ([Convert]::ToBase64String([Security.Cryptography.SHA256]::Create().ComputeHash($code)) -clike 'HASH*') {
            & ([scriptblock]::Create((& $inflate)[0]))
        }
    } catch { $_.FullyQualifiedErrorId; "$_" };
    '<TAG' + '>'
}
