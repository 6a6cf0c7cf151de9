# For PowerShell: & PREFIX\Scripts\Activate.ps1, and later deactivate.
# Windows PowerShell reads this file in the system's code page, so the prefix is not written into it.

if (Test-Path Function:deactivate) { deactivate }

$global:GapcratePrefix = Split-Path -Parent $PSScriptRoot
$global:GapcrateSaved = @{ PATH = $env:PATH; PYTHONHOME = $env:PYTHONHOME }
$global:GapcratePrompt = $function:prompt

function global:Invoke-GapcrateHooks($Kind) {
    $folder = [IO.Path]::Combine($global:GapcratePrefix, 'etc', 'conda', "$Kind.d")
    if (Test-Path -LiteralPath $folder) {
        Get-ChildItem -LiteralPath $folder -Filter *.ps1 | Sort-Object Name | ForEach-Object { . $_.FullName }
    }
}

function global:deactivate {
    Invoke-GapcrateHooks deactivate
    foreach ($name in $global:GapcrateSaved.Keys) {
        if ($global:GapcrateSaved[$name]) {
            Set-Item "Env:$name" $global:GapcrateSaved[$name]
        } else {
            Remove-Item "Env:$name" -ErrorAction Ignore
        }
    }
    Set-Item Function:global:prompt $global:GapcratePrompt
    Remove-Variable GapcratePrefix, GapcrateSaved, GapcratePrompt -Scope Global
    Remove-Item Function:Invoke-GapcrateHooks, Function:deactivate
}

function global:prompt {
    "($(Split-Path -Leaf $global:GapcratePrefix)) $(& $global:GapcratePrompt)"
}

#@ path
$env:PATH = $global:GapcratePrefix + '@TAIL@' + [IO.Path]::PathSeparator + $env:PATH
#@ end
Remove-Item Env:PYTHONHOME -ErrorAction Ignore
#@ each
$global:GapcrateSaved['VARIABLE'] = $env:VARIABLE
$env:VARIABLE = $global:GapcratePrefix + '@TAIL@'
#@ end
#@ env
$global:GapcrateSaved['VARIABLE'] = $env:VARIABLE
$env:VARIABLE = [uri]::UnescapeDataString('@VALUE@')
#@ end
Invoke-GapcrateHooks activate
