// A .NET start-up hook that gives PowerShell 7 the habits of Windows PowerShell 5.1 that matter to us:
//  - $OutputEncoding is ASCII, and errors are shown in the long view, which may quote a whole script
//  - a program that writes to a redirected stderr clears $? and adds to $Error
//  - on page 65001, a child's redirected stdin starts with a BOM

using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Runspaces;
using System.Reflection;
using System.Text;
using System.Threading;

internal class StartupHook
{
    // Every .NET program inherits the variable that names this hook.
    public static void Initialize()
    {
        if (Assembly.GetEntryAssembly()?.GetName().Name == "pwsh") WindowsPowerShell.Install();
    }
}

public static class WindowsPowerShell
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    const string RunProgram = @"
        $runtime = [WindowsPowerShell]::CurrentRuntime($ExecutionContext)
        $pass = { process { if ($_ -is [Management.Automation.ErrorRecord]) { [WindowsPowerShell]::WriteError($runtime, $_) } else { $_ } } }
        if ($MyInvocation.ExpectingInput) { $input | & IMITATED @args 2>&1 | & $pass } else { & IMITATED @args 2>&1 | & $pass }
        if ($LASTEXITCODE) { [WindowsPowerShell]::Fail($runtime) }";

    public static void Install()
    {
        var variables = (SessionStateVariableEntry[])typeof(InitialSessionState).GetField("BuiltInVariables", Any).GetValue(null);
        var value = typeof(SessionStateVariableEntry).GetField("<Value>k__BackingField", Any);
        value.SetValue(variables.Single(it => it.Name == "OutputEncoding"), Encoding.ASCII);
        value.SetValue(variables.Single(it => it.Name == "ErrorView"), ErrorView.NormalView);
        new Thread(WatchRunspaces) { IsBackground = true }.Start();
    }

    // No event tells of a new runspace.
    static void WatchRunspaces()
    {
        var seen = new HashSet<int>();
        for (; ; Thread.Sleep(10))
        {
            foreach (Runspace runspace in (IEnumerable)typeof(Runspace).GetProperty("RunspaceList", Any).GetValue(null))
            {
                if (runspace.RunspaceStateInfo.State == RunspaceState.Opened && seen.Add(runspace.Id)) Adapt(runspace);
            }
        }
    }

    static void Adapt(Runspace runspace)
    {
        var context = Get(runspace, "ExecutionContext");
        if (context == null) return;
        var startInfo = new TypeData(typeof(ProcessStartInfo));
        const string name = nameof(ProcessStartInfo.RedirectStandardInput);
        var self = typeof(WindowsPowerShell);
        startInfo.Members.Add(name, new CodePropertyData(name, self.GetMethod(nameof(IsInputRedirected)), self.GetMethod(nameof(RedirectInput))));
        ((TypeTable)Get(context, "TypeTable")).AddType(startInfo);

        ((EngineIntrinsics)Get(context, "EngineIntrinsics")).InvokeCommand.PostCommandLookupAction += (_, lookup) =>
        {
            if (lookup.Command is not ApplicationInfo program) return;
            var statement = runspace.Debugger.GetCallStack().FirstOrDefault()?.Position?.Text ?? "";
            if (!statement.Contains("2>") || statement.Contains("@args 2>&1 | & $pass")) return;
            var script = ScriptBlock.Create(RunProgram.Replace("IMITATED", $"'{program.Path.Replace("'", "''")}'"));
            typeof(ScriptBlock).GetProperty("LanguageMode", Any).SetValue(script, PSLanguageMode.FullLanguage);
            lookup.CommandScriptBlock = script;
        };
    }

    static object Get(object owner, string property) => owner.GetType().GetProperties(Any).First(it => it.Name == property).GetValue(owner);

    public static object CurrentRuntime(EngineIntrinsics engine) =>
        Get(Get(typeof(EngineIntrinsics).GetField("_context", Any).GetValue(engine), "CurrentCommandProcessor"), "CommandRuntime");

    public static void WriteError(object runtime, ErrorRecord record) =>
        runtime.GetType().GetMethod("_WriteErrorSkipAllowCheck", Any).Invoke(runtime, new object[] { record, null, false });

    public static void Fail(object runtime)
    {
        var pipeline = Get(runtime, "PipelineProcessor");
        pipeline.GetType().GetProperty("ExecutionFailed", Any).SetValue(pipeline, true);
    }

    public static bool IsInputRedirected(PSObject start) => ((ProcessStartInfo)start.BaseObject).RedirectStandardInput;

    // .NET Framework writes in Console.InputEncoding, which has a BOM unless the script has set its own.
    public static void RedirectInput(PSObject start, bool isRedirected)
    {
        var info = (ProcessStartInfo)start.BaseObject;
        info.RedirectStandardInput = isRedirected;
        var hasBom = isRedirected && Console.InputEncoding.CodePage == 65001 && Console.InputEncoding.IsReadOnly;
        info.StandardInputEncoding = hasBom ? Encoding.UTF8 : null;
    }
}
