# Typed as one line, without these comments, when link.ps1 is missing or damaged. Numbered pieces
# follow, and this shows the start of each that comes. They hold save.ps1 as plain text, with ` for a
# line end, and then the files for it to save. The controller fills in the words in capitals.
& {
    $ErrorActionPreference = 'Stop';
    [Console]::Clear();
    $pieces = @{};
    while ($pieces.Count -lt $COUNT) {
        $text = '';
        do {
            # Without a controller, end the terminal.
            for ($idle = 0; ![Console]::KeyAvailable; Start-Sleep -Milliseconds 9) {if (++$idle -gt 4000) {exit}};
            $text += [Console]::ReadKey($true).KeyChar
        } until ($text[-1] -eq '~');
        if ($text -match '^(\d\d):(.{LENGTH})~') {$pieces[+$Matches[1]] = $Matches[2]; [Console]::Write("<TAG$($text.Substring(0, 9))>" * 3)}
    };
    $script, $files = (-join $pieces[0..99]) -split '`@';
    [IO.File]::WriteAllText("$([IO.Directory]::CreateDirectory($winshell).FullName)/save.ps1", $script.Replace('`', "`n") + "`n");
    Start-Winshell TAG save SAVE_HASH $files;
    Start-Winshell TAG link LINK_ARGUMENTS $COUNT
}
