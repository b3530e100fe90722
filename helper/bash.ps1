# Runs a bash command on the worker's streams, on a Unix device.
param($Job)

bash -c ([IO.File]::ReadAllText("$Job/command.txt"))
exit $LASTEXITCODE
