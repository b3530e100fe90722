#!/usr/bin/env bash
# Fills the current folder with Wine 10 and a Simplified Chinese Windows (code page 936).
# Debian 12's own Wine 8 can't run Rust's standard library or a recent Node, so this is
# Debian 13's, with the C library that it needs.
# Usage: wine.sh <folder holding PowerShell 7 for Windows>
set -euo pipefail

bash "$(dirname "$0")/debian-13.sh" wine wine64 libwine libz-mingw-w64 libc6

programs=$PWD/usr/lib/wine
libraries=$PWD/usr/lib/x86_64-linux-gnu
for program in "$programs"/{wine64,wineserver64}; do
  patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
  patchelf --force-rpath --set-rpath "$libraries" "$program"
done
ln -sf wineserver64 "$programs/wineserver"
ln -s . usr/share/wine/wine

# As Debian's install script does: Wine loads zlib as one of its own only if it bears this mark.
zlib=$libraries/wine/x86_64-windows/zlib1.dll
cp --remove-destination usr/x86_64-w64-mingw32/lib/zlib1.dll "$zlib"
printf 'Wine builtin DLL%016d' 0 | tr 0 '\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none

# Wine takes its language and code pages from the locale.
mkdir locale bin
localedef --inputfile zh_CN --charmap UTF-8 locale/zh_CN.UTF-8
cat > bin/wine <<SH
#!/bin/sh
export LOCPATH='$PWD/locale' LC_ALL=zh_CN.UTF-8 WINEPREFIX='$PWD/prefix' WINESERVER='$programs/wineserver64'
export WINEDEBUG="\${WINEDEBUG:--all}" WINEDLLOVERRIDES="powershell.exe=n;\$WINEDLLOVERRIDES"
exec '$programs/wine64' "\$@"
SH
sed "s|/wine64'|/wineserver64'|" bin/wine > bin/wineserver
chmod +x bin/wine bin/wineserver
# The overrides decline Wine's offer to download .NET and a browser engine.
WINEDLLOVERRIDES='mscoree=;mshtml=' bin/wine wineboot --init < /dev/null
bin/wineserver --wait
echo disable > prefix/.update-timestamp

# Windows PowerShell 5.1 doesn't run under Wine, whose powershell.exe reports success having done
# nothing. PowerShell 7 is the nearest thing that does run, so it answers to that name too.
powershell=prefix/drive_c/windows/system32/WindowsPowerShell/v1.0
rm -r "$powershell"
cp -a "$1" "$powershell"
cp "$powershell/pwsh.exe" "$powershell/powershell.exe"
# A new PC has no execution policy set, and so runs no script files.
sed -i '/ExecutionPolicy/d' "$powershell/powershell.config.json"
