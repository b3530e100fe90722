# As much of CIM as it takes to create a process. The stand-in's server plays the WMI service.

# The types that the real classes give their fields. CIM converts none: a plain 0 is no UInt16.
$startupFields = @{ ShowWindow = [uint16]; CreateFlags = [uint32]; PriorityClass = [uint32]; Title = [string] }
$createFields = @{ CommandLine = [string]; CurrentDirectory = [string]; ProcessStartupInformation = [psobject] }

function Assert-Field($Given, $Known) {
    foreach ($name in $Given.Keys) {
        if (-not $Known[$name]) { throw "The stand-in's CIM knows no field $name." }
        if ($Given[$name] -isnot $Known[$name]) { throw "Type mismatch for parameter `"$name`"" }
    }
}

function New-CimInstance {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, Position = 0)] [ValidateSet('Win32_ProcessStartup')] [string] $ClassName,
        [Parameter(Position = 1)] [Collections.IDictionary] $Property = @{},
        [Parameter(Mandatory)] [switch] $ClientOnly
    )
    Assert-Field $Property $startupFields
    [pscustomobject]$Property
}

function Invoke-CimMethod {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory, Position = 0)] [ValidateSet('Win32_Process')] [string] $ClassName,
        [Parameter(Mandatory, Position = 1)] [Collections.IDictionary] $Arguments,
        [Parameter(Mandatory, Position = 2)] [Alias('Name')] [ValidateSet('Create')] [string] $MethodName,
        [uint32] $OperationTimeoutSec
    )
    Assert-Field $Arguments $createFields
    $request = @{
        device = $env:UUYC_STAND_IN_DEVICE
        commandLine = [string]$Arguments.CommandLine
        directory = [string]$Arguments.CurrentDirectory
        showWindow = $Arguments.ProcessStartupInformation.ShowWindow
    }
    $server = ConvertFrom-Json ([IO.File]::ReadAllText("$PSScriptRoot/../../server.json"))
    $client = [Net.Sockets.TcpClient]::new('127.0.0.1', $server.port)
    try {
        $line = [Text.Encoding]::UTF8.GetBytes((ConvertTo-Json -Compress -Depth 3 @($server.token, @{ CreateProcess = $request })) + "`n")
        $client.GetStream().Write($line, 0, $line.Length)
        $answer = ConvertFrom-Json ([IO.StreamReader]::new($client.GetStream()).ReadLine())
    } finally {
        $client.Dispose()
    }
    if ($answer.error) { return Write-Error $answer.error }
    [pscustomobject]@{ ProcessId = if ($answer.pid) { [uint32]$answer.pid }; ReturnValue = [uint32]$answer.code; PSComputerName = $null }
}

# Here so that PowerShell doesn't load its own module, whose Invoke-CimMethod would then win.
function Get-CimInstance {
    throw "The stand-in's CIM answers no queries."
}
