// The base classes of a Script Component, and the calls that drive it.
using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.SqlServer.Dts.Pipeline;
using Microsoft.SqlServer.Dts.Pipeline.Wrapper;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using Ssisdb;

namespace Microsoft.SqlServer.Dts.Pipeline
{
    public class SSISScriptComponentEntryPointAttribute : Attribute { }

    public class OutputNameMap
    {
        internal readonly Dictionary<string, int> Ids = new Dictionary<string, int>();
    }

    public class ScriptComponent
    {
        public class ScriptComponentEvalContext : IDTSEvaluatorContext100 { }

        [ThreadStatic] internal static ComponentRun Starting;
        readonly ComponentRun run = Starting;

        public static ScriptComponentEvalContext EvaluatorContext { get { return null; } }
        public IDTSComponentMetaData100 ComponentMetaData { get { return run.MetaData; } }
        public IDTSVariables100 ReadOnlyVariables { get { return run.ReadOnly; } }
        public IDTSVariables100 ReadWriteVariables { get { return run.ReadWrite; } }
        public IDTSVariableDispenser100 VariableDispenser { get; } = new VariableDispenser();

        public void Log(string text, int code, byte[] data) { Channel.Ask("log", "ScriptComponentLogEntry", text); }
        public int[] GetColumnIndexes(int id) { return Enumerable.Range(0, run.Buffers[id].ColumnCount).ToArray(); }
        public static int GetOutputID(OutputNameMap outputs, string name) { return outputs.Ids[name]; }

        public virtual void AcquireConnections(object transaction) { }
        public virtual void PreExecute() { }
        public virtual void PostExecute() { }
        public virtual void ReleaseConnections() { }

        // Up to SSIS 2008 the generated code overrides the shorter forms.
        public virtual void ProcessInput(int id, PipelineBuffer buffer) { }
        public virtual void PrimeOutput(int count, int[] ids, PipelineBuffer[] buffers) { }

        public virtual void ProcessInput(int id, string name, PipelineBuffer buffer, OutputNameMap outputs)
        {
            ProcessInput(id, buffer);
        }

        public virtual void PrimeOutput(int count, int[] ids, PipelineBuffer[] buffers, OutputNameMap outputs)
        {
            PrimeOutput(count, ids, buffers);
        }
    }

    public class ScriptBuffer
    {
        protected PipelineBuffer Buffer;
        protected int[] BufferColumnIndexes;
        readonly OutputNameMap outputs;

        public ScriptBuffer(PipelineBuffer buffer, int[] indexes) : this(buffer, indexes, null) { }

        public ScriptBuffer(PipelineBuffer buffer, int[] indexes, OutputNameMap outputs)
        {
            Buffer = buffer;
            BufferColumnIndexes = indexes;
            this.outputs = outputs;
        }

        protected object this[int column]
        {
            get { return Buffer[column]; }
            set { Buffer[column] = value; }
        }

        protected bool IsNull(int column) { return Buffer.IsNull(column); }
        protected void SetNull(int column) { Buffer.SetNull(column); }
        protected bool NextRow() { return Buffer.NextRow(); }
        protected bool EndOfRowset() { return Buffer.EndOfRowset; }
        protected void AddRow() { Buffer.AddRow(); }
        protected void SetEndOfRowset() { Buffer.SetEndOfRowset(); }
        protected void DirectRow(int output) { Buffer.DirectRow(output); }
        protected void DirectRow(string output) { Buffer.DirectRow(outputs.Ids[output]); }
    }
}

namespace Ssisdb
{
    sealed class ComponentRun
    {
        public readonly IDTSComponentMetaData100 MetaData;
        public readonly IDTSVariables100 ReadOnly, ReadWrite;
        public readonly Dictionary<int, PipelineBuffer> Buffers = new Dictionary<int, PipelineBuffer>();
        readonly OutputNameMap outputs = new OutputNameMap();
        readonly Type type;
        ScriptComponent script;
        PipelineBuffer[] primed;

        // A port is its id, its name, and the columns of its buffer if it has one.
        public ComponentRun(Type[] types, string name, object[] variables, object[] ports)
        {
            MetaData = new IDTSComponentMetaData130 { Name = name };
            ReadOnly = new Microsoft.SqlServer.Dts.Runtime.Variables((object[])variables[0], true);
            ReadWrite = new Microsoft.SqlServer.Dts.Runtime.Variables((object[])variables[1], false);
            foreach (object[] port in ports)
            {
                outputs.Ids[(string)port[1]] = (int)port[0];
                if (port[2] != null)
                    Buffers[(int)port[0]] = new PipelineBuffer((int)port[0], (object[])port[2]);
            }
            type = types.FirstOrDefault(each => each.IsDefined(typeof(SSISScriptComponentEntryPointAttribute), false))
                ?? types.Single(each => each.Name == "ScriptMain");
        }

        public object Handle(string request, object[] a)
        {
            switch (request)
            {
                case "start":
                    ScriptComponent.Starting = this;
                    script = (ScriptComponent)Activator.CreateInstance(type, true);
                    script.AcquireConnections(Channel.Ask("transaction"));
                    script.PreExecute();
                    break;
                case "prime":
                    var ids = ((object[])a[0]).Cast<int>().ToArray();
                    primed = ids.Select(id => Buffers[id].Prime((int)a[1], (int)a[2])).ToArray();
                    script.PrimeOutput(ids.Length, ids, primed, outputs);
                    break;
                case "process":
                    var buffer = Buffers[(int)a[0]];
                    buffer.Load((int)a[2], (object[])a[3]);
                    script.ProcessInput((int)a[0], (string)a[1], buffer, outputs);
                    return buffer.Changes();
                case "finish":
                    foreach (var output in primed)
                        output.SetEndOfRowset();
                    break;
                case "complete":
                    script.PostExecute();
                    break;
                case "close":
                    script?.ReleaseConnections();
                    break;
            }
            return null;
        }
    }
}
