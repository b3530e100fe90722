# Runs first in a PowerShell on a device with rules that this machine doesn't have.
param([string[]] $Rules)

if ('antivirus' -in $Rules) {
    # Refuses, in AMSI's words, any typed line that would run code built from text.
    function global:PSConsoleHostReadLine {
        $line = [Console]::ReadLine()
        if ($line -notmatch 'FromBase64String|Invoke-Expression|\biex\b|ScriptBlock') { return $line }
        Write-Host 'This script contains malicious content and has been blocked by your antivirus software.'
        Write-Host '    + FullyQualifiedErrorId : ScriptContainedMaliciousContent'
        ''
    }
}

if ('executionPolicy' -in $Rules -or 'groupPolicy' -in $Rules) {
    $global:StandInMachinePolicy = if ('groupPolicy' -in $Rules) { 'Restricted' } else { 'Undefined' }

    function global:Get-ExecutionPolicy([string] $Scope, [switch] $List) {
        $process = if ($env:PSExecutionPolicyPreference) { $env:PSExecutionPolicyPreference } else { 'Undefined' }
        $policies = [ordered]@{ MachinePolicy = $StandInMachinePolicy; UserPolicy = 'Undefined'; Process = $process; CurrentUser = 'Undefined'; LocalMachine = 'Undefined' }
        if ($List) { return $policies.Keys | ForEach-Object { [pscustomobject]@{ Scope = $_; ExecutionPolicy = $policies[$_] } } }
        if ($Scope) { return [Microsoft.PowerShell.ExecutionPolicy]$policies[$Scope] }
        [Microsoft.PowerShell.ExecutionPolicy](@($policies.Values) + 'Restricted' -ne 'Undefined')[0]
    }

    function global:Set-ExecutionPolicy {
        [CmdletBinding(SupportsShouldProcess)]
        param([Microsoft.PowerShell.ExecutionPolicy] $ExecutionPolicy, [Microsoft.PowerShell.ExecutionPolicyScope] $Scope = 'LocalMachine', [switch] $Force)
        if ($Scope -ne 'Process') { throw "The stand-in lets only a process's own policy be set." }
        $env:PSExecutionPolicyPreference = $ExecutionPolicy
        if ((Get-ExecutionPolicy) -eq $ExecutionPolicy) { return }
        $text = 'Windows PowerShell updated your execution policy successfully, but the setting is overridden by a policy defined at a more specific scope.'
        $PSCmdlet.ThrowTerminatingError([Management.Automation.ErrorRecord]::new([Security.SecurityException]::new($text), 'ExecutionPolicyOverride', 'PermissionDenied', $null))
    }
}

if ($Rules -match 'Policy|antivirusOnFiles|quarantine') {
    # Each script file is looked up before it runs, and a refused one is swapped for its error.
    $ExecutionContext.InvokeCommand.PostCommandLookupAction = {
        param($name, $lookup)
        if ($lookup.Command.CommandType -ne 'ExternalScript') { return }
        $path = $lookup.Command.Path
        $exception, $id, $category = if ($Rules -match 'Policy' -and (Get-ExecutionPolicy) -eq 'Restricted') {
            [Management.Automation.PSSecurityException]::new("File $path cannot be loaded because running scripts is disabled on this system."), 'UnauthorizedAccess', 'SecurityError'
        } elseif ('antivirusOnFiles' -in $Rules) {
            [Management.Automation.ParseException]::new('This script contains malicious content and has been blocked by your antivirus software.'), 'ScriptContainedMaliciousContent', 'ParserError'
        } elseif ('quarantine' -in $Rules) {
            [IO.File]::Delete($path)
            $text = "Operation did not complete successfully because the file contains a virus or potentially unwanted software. : '$path'"
            [Management.Automation.CommandNotFoundException]::new($text), 'CommandNotFoundException', 'ObjectNotFound'
        }
        if (-not $exception) { return }
        $refusal = [Management.Automation.ErrorRecord]::new($exception, $id, $category, $null)
        $lookup.CommandScriptBlock = { & { [CmdletBinding()] param() $PSCmdlet.ThrowTerminatingError($refusal) } }.GetNewClosure()
    }.GetNewClosure()
}
