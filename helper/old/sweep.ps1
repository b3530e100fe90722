# Runs after a job was stopped on Windows. A process whose parent had exited is in no tree, but it
# still shares the worker's hidden console.
Add-Type -Namespace Winshell -Name Console -MemberDefinition '[DllImport("kernel32")] public static extern int GetConsoleProcessList(int[] ids, int count);'
$ids = [int[]]::new(1024)
$null = [Winshell.Console]::GetConsoleProcessList($ids, $ids.Length)
foreach ($id in $ids -ne 0 -ne $PID) {
    try {
        $process = [Diagnostics.Process]::GetProcessById($id)
        if ($process.StartTime -ge $WinshellSince) { $process.Kill() }
    } catch { }
}
