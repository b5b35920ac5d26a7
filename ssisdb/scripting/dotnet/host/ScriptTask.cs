// The Dts object of a Script Task, and the call of its entry point.
using System;
using System.Linq;
using System.Reflection;
using Microsoft.SqlServer.Dts.Runtime;
using Microsoft.SqlServer.Dts.Tasks.ScriptTask;
using Ssisdb;

namespace Microsoft.SqlServer.Dts.Runtime
{
    public enum DTSExecResult { Success, Failure, Completion, Canceled }
}

namespace Microsoft.SqlServer.Dts.Tasks.ScriptTask
{
    public class SSISScriptTaskEntryPointAttribute : Attribute { }

    public abstract class VSTARTScriptObjectModelBase
    {
        // The script's constructor and field initialisers may already use Dts.
        [ThreadStatic] internal static ScriptObjectModel Starting;
        readonly ScriptObjectModel dts = Starting;

        public ScriptObjectModel Dts { get { return dts; } }
    }

    public class ScriptObjectModel
    {
        public enum Results { Success, Failure }

        public Variables Variables { get; internal set; }
        public VariableDispenser VariableDispenser { get; } = new VariableDispenser();
        public Connections Connections { get; } = new Connections();
        public EventsObjectWrapper Events { get; } = new EventsObjectWrapper();
        public object Transaction { get { return Channel.Ask("transaction"); } }
        public int TaskResult { get; set; }
        public object ExecutionValue { get; set; }

        public void Log(string text, int code, byte[] data) { Channel.Ask("log", "ScriptTaskLogEntry", text); }
    }

    public class EventsObjectWrapper
    {
        public bool FireError(int code, string subcomponent, string text, string helpFile, int helpContext)
        {
            Channel.Ask("error", text, code, subcomponent);
            return true;
        }

        public void FireWarning(int code, string subcomponent, string text, string helpFile, int helpContext)
        {
            Channel.Ask("warning", text, code, subcomponent);
        }

        public void FireInformation(
            int code, string subcomponent, string text, string helpFile, int helpContext, ref bool fireAgain)
        {
            Channel.Ask("information", text, code, subcomponent);
        }

        public void FireProgress(string text, int percent, int low, int high, string subcomponent, ref bool fireAgain)
        {
            Channel.Ask("progress", text, percent, subcomponent);
        }

        public void FireCustomEvent(
            string name, string text, ref object[] arguments, string subcomponent, ref bool fireAgain)
        {
            Channel.Ask("custom", text, 0, subcomponent);
        }

        public bool FireQueryCancel() { return false; } // A stop ends the script from outside.
    }
}

namespace Ssisdb.Globals
{
    // The designer's template declares this; a script brought over from SSIS 2005 may use it without.
    public enum ScriptResults { Success, Failure }
}

namespace Ssisdb
{
    static class TaskRun
    {
        const BindingFlags Any = BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

        public static object Run(Type[] types, string entryPoint, object[] variables)
        {
            var dts = new ScriptObjectModel { Variables = new Variables(variables, false) };
            VSTARTScriptObjectModelBase.Starting = dts;
            // In SSIS 2005, Dts is a global and the entry point names a class.
            foreach (var module in types.Where(each => each.Name == "_ApplicationObjects"))
                module.GetField("Dts", Any).SetValue(null, dts);
            var named = types.FirstOrDefault(each => each.Name == entryPoint);
            var type = named ?? types.FirstOrDefault(each => each.IsDefined(typeof(SSISScriptTaskEntryPointAttribute), false))
                ?? types.FirstOrDefault(each => each.Name == "ScriptMain");
            var method = type?.GetMethod(named == null ? entryPoint : "Main", Any, null, Type.EmptyTypes, null);
            if (method == null)
                throw new MissingMethodException("The script has no class ScriptMain with the entry point " + entryPoint + ".");
            method.Invoke(method.IsStatic ? null : Activator.CreateInstance(type, true), null);
            return new[] { dts.TaskResult, Values.Export(dts.ExecutionValue) };
        }
    }
}
