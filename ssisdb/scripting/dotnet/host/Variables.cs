// Variables as Script Tasks see them, and as Script Components do through the Wrapper names.
// SSIS's COM interfaces are classes here, which a script's calls bind to all the same.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Data;
using System.Linq;
using Ssisdb;

namespace Microsoft.SqlServer.Dts.Runtime.Wrapper
{
    public interface IDTSEvaluatorContext100 { }

    public class IDTSVariable100
    {
        internal object[] Facts;
        internal bool Constant;
        object kept;

        public string Name { get { return (string)Facts[1]; } }
        public string Namespace { get { return (string)Facts[2]; } }
        public string QualifiedName { get { return Namespace + "::" + Name; } }
        public string ID { get { return (string)Facts[3]; } }
        public string Description { get { return (string)Facts[4]; } }
        public bool ReadOnly { get { return (bool)Facts[6]; } }
        public bool Sensitive { get { return (bool)Facts[7]; } }
        public string Expression { get { return (string)Facts[8]; } }
        public bool EvaluateAsExpression { get { return Expression != ""; } }
        public bool SystemVariable { get { return Namespace == "System"; } }

        public object Value
        {
            get { return kept ?? Fetch(); }
            set
            {
                kept = null;
                Channel.Ask("set", Facts[0], Values.Export(value));
            }
        }

        public object GetValueWithContext(IDTSEvaluatorContext100 context) { return Value; }
        public object GetSensitiveValue() { return ((object[])Channel.Ask("get", Facts[0], true))[0]; }

        object Fetch()
        {
            var answer = (object[])Channel.Ask("get", Facts[0], false);
            var value = answer[0] ?? new object();
            if ((bool)answer[1])
                Watch(value);
            if (Constant || (bool)answer[1])
                kept = value;
            return value;
        }

        // A recordset arrives as a copy. Once the script changes it, the copy becomes the variable's value.
        void Watch(object copy)
        {
            var table = ((DataSet)copy).Tables[0];
            var changed = false;
            Action keep = () =>
            {
                if (!changed && kept == copy)
                    Channel.Ask("keep", Facts[0], Values.Export(copy));
                changed = true;
            };
            table.RowChanging += (sender, e) => keep();
            table.RowDeleting += (sender, e) => keep();
            table.TableClearing += (sender, e) => keep();
            table.Columns.CollectionChanged += (sender, e) => keep();
        }
    }

    public class IDTSVariables100 : IEnumerable
    {
        internal Variable[] Items;
        readonly Dictionary<object, Variable> found = new Dictionary<object, Variable>();

        public IDTSVariable100 this[object index] { get { return Find(index); } }
        public int Count { get { return Items.Length; } }
        public bool Locked { get { return true; } }
        public bool Contains(object index) { return Match(index) != null; }
        public void Unlock() { }
        public IEnumerator GetEnumerator() { return Items.GetEnumerator(); }

        internal Variable Find(object index)
        {
            Variable variable;
            lock (found)
                if (!found.TryGetValue(index, out variable) && (variable = Match(index)) != null)
                    found[index] = variable;
            return variable ?? (Variable)Channel.Ask("unlisted", index.ToString());
        }

        Variable Match(object index)
        {
            if (index is int)
                return Items.ElementAtOrDefault((int)index);
            return Items.FirstOrDefault(v => index.Equals(v.QualifiedName) || index.Equals(v.Name)
                || index.Equals(v.ID));
        }
    }

    public class IDTSVariableDispenser100
    {
        readonly List<object> wanted = new List<object>();

        public bool Contains(string name) { return (bool)Channel.Ask("exists", name); }
        public void LockForRead(string name) { wanted.Add(Channel.Ask("lock", name, false)); }
        public void LockForWrite(string name) { wanted.Add(Channel.Ask("lock", name, true)); }
        public void Reset() { wanted.Clear(); }
        public void GetVariables(out IDTSVariables100 variables) { variables = Take(); }
        public void LockOneForRead(string name, ref IDTSVariables100 variables) { variables = One(name, false); }
        public void LockOneForWrite(string name, ref IDTSVariables100 variables) { variables = One(name, true); }

        internal Variables Take()
        {
            var variables = new Variables(wanted, false);
            Reset();
            return variables;
        }

        internal Variables One(string name, bool write)
        {
            return new Variables(new[] { Channel.Ask("lock", name, write) }, false);
        }
    }

    public class VariableDispenser : IDTSVariableDispenser100 { }
}

namespace Microsoft.SqlServer.Dts.Runtime
{
    public class DtsException : Exception
    {
        internal DtsException(string message, int code) : base(message) { HResult = code; }
        public int ErrorCode { get { return HResult; } }
    }

    public class DtsRuntimeException : DtsException
    {
        internal DtsRuntimeException(string message, int code) : base(message, code) { }
    }

    public class Variable : Wrapper.IDTSVariable100
    {
        public TypeCode DataType { get { return (TypeCode)(int)Facts[5]; } }
    }

    public class Variables : Wrapper.IDTSVariables100
    {
        internal Variables(IEnumerable<object> facts, bool constant)
        {
            Items = facts.Select(each => new Variable { Facts = (object[])each, Constant = constant }).ToArray();
        }

        public new Variable this[object index] { get { return Find(index); } }
        public new VariableEnumerator GetEnumerator() => new VariableEnumerator { Items = Items.GetEnumerator() };
    }

    public class DtsEnumerator : IEnumerator
    {
        internal IEnumerator Items;
        object IEnumerator.Current { get { return Items.Current; } }
        public bool MoveNext() { return Items.MoveNext(); }
        public void Reset() { Items.Reset(); }
    }

    public class VariableEnumerator : DtsEnumerator
    {
        public Variable Current { get { return (Variable)Items.Current; } }
    }

    public class VariableDispenser : Wrapper.IDTSVariableDispenser100
    {
        public void GetVariables(ref Variables variables) { variables = Take(); }
        public void LockOneForRead(string name, ref Variables variables) { variables = One(name, false); }
        public void LockOneForWrite(string name, ref Variables variables) { variables = One(name, true); }
    }
}
