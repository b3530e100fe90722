# Gives a background job a copy of its session's state, as `&` does in bash. The session's worker
# saves it in the job's folder, and the job's own worker takes it on.
param($Job, [switch]$Save)

# Whether a value survives being saved: text, numbers, dates, and lists and tables of those.
function Test-Plain($value, $depth) {
    if ($null -eq $value -or $value -is [string] -or $value -is [ValueType] -or $value -is [byte[]] -or $value -is [version] -or $value -is [uri]) { return $true }
    if ($depth -eq 0) { return $false }
    if ($value -is [Collections.IDictionary]) { $parts = $value.get_Values() }
    elseif ($value -is [Collections.IList]) { $parts = $value }
    elseif ($value -is [Management.Automation.PSCustomObject]) { $parts = $value.psobject.Properties.Value }
    else { return $false }
    foreach ($part in $parts) { if (!(Test-Plain $part ($depth - 1))) { return $false } }
    $true
}

if ($Save) {
    try {
        $variables = @{}
        $automatic = 'args', 'input', 'null', 'PWD', 'Matches', 'StackTrace', 'LASTEXITCODE', 'PROFILE', 'PSScriptRoot', 'PSCommandPath', 'PSBoundParameters', 'PSDefaultParameterValues', '_', 'PSItem', '?', '^', '$'
        foreach ($variable in Microsoft.PowerShell.Utility\Get-Variable -Scope Global) {
            if ($variable.Options -eq 'None' -and $variable.Name -notin $automatic -and (Test-Plain $variable.Value 8)) { $variables[$variable.Name] = $variable.Value }
        }
        $state = @{ Directory = $ExecutionContext.SessionState.Path.CurrentLocation.Path; Environment = [Environment]::GetEnvironmentVariables(); Variables = $variables }
        [IO.File]::WriteAllText("$Job/state.xml", [Management.Automation.PSSerializer]::Serialize($state, 12))
        # Functions that came from a file: the session's commands, or scripts that they dot-sourced.
        $functions = foreach ($function in $ExecutionContext.InvokeCommand.GetCommands('*', 'Function, Filter', $true)) {
            $definition = $function.ScriptBlock.Ast
            if (!$function.Module -and $function.ScriptBlock.File -and $definition -is [Management.Automation.Language.FunctionDefinitionAst]) {
                $definition.Extent.Text -replace '^(\w+\s+)(?:(?:global|script|local|private):)?', '$1global:'
            }
        }
        [IO.File]::WriteAllText("$Job/functions.ps1", $functions -join "`n", [Text.Encoding]::UTF8)
    } catch {
        [IO.File]::WriteAllText("$Job/state.error", "$_")
    }
    [IO.File]::WriteAllText("$Job/state.ready", '')
    return
}

if ([IO.File]::Exists("$Job/state.error")) { throw "The session's state could not be copied, so the job did not run: $([IO.File]::ReadAllText("$Job/state.error"))" }
$state = [Management.Automation.PSSerializer]::Deserialize([IO.File]::ReadAllText("$Job/state.xml"))
# The environment may hold secrets.
[IO.File]::Delete("$Job/state.xml")
Set-Location -LiteralPath $state.Directory -ErrorAction Stop
foreach ($name in @([Environment]::GetEnvironmentVariables().Keys) + @($state.Environment.Keys) -notlike '=*') {
    $value = $state.Environment[$name]
    if ($null -eq $value) { [Environment]::SetEnvironmentVariable($name, [NullString]::Value) } else { [Environment]::SetEnvironmentVariable($name, $value) }
}
foreach ($entry in $state.Variables.GetEnumerator()) { Set-Variable $entry.Key $entry.Value -Scope Global -ErrorAction Ignore }
& { $args[0].Invoke() } ([powershell]::Create('CurrentRunspace').AddCommand("$Job/functions.ps1"))
