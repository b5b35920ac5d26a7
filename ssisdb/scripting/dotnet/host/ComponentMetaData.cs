// What a Script Component learns of itself: its connections, ports and columns.
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using Microsoft.SqlServer.Dts.Runtime.Wrapper;
using Microsoft.SqlServer.Dts.Tasks.ScriptTask;
using Ssisdb;

namespace Microsoft.SqlServer.Dts.Runtime.Wrapper
{
    public enum DataType
    {
        DT_EMPTY = 0, DT_NULL = 1, DT_I2 = 2, DT_I4 = 3, DT_R4 = 4, DT_R8 = 5, DT_CY = 6, DT_DATE = 7, DT_BOOL = 11,
        DT_DECIMAL = 14, DT_I1 = 16, DT_UI1 = 17, DT_UI2 = 18, DT_UI4 = 19, DT_I8 = 20, DT_UI8 = 21, DT_FILETIME = 64,
        DT_GUID = 72, DT_BYTES = 128, DT_STR = 129, DT_WSTR = 130, DT_NUMERIC = 131, DT_DBDATE = 133, DT_DBTIME = 134,
        DT_DBTIMESTAMP = 135, DT_DBTIME2 = 145, DT_DBTIMESTAMPOFFSET = 146, DT_IMAGE = 301, DT_TEXT = 302,
        DT_NTEXT = 303, DT_DBTIMESTAMP2 = 304,
    }
}

namespace Microsoft.SqlServer.Dts.Pipeline.Wrapper
{
    public class IDTSComponentMetaData100 : EventsObjectWrapper
    {
        readonly Dictionary<string, object> answers = new Dictionary<string, object>();

        public string Name { get; internal set; }
        public IDTSRuntimeConnectionCollection100 RuntimeConnectionCollection { get; } =
            new IDTSRuntimeConnectionCollection100();
        public IDTSInputCollection100 InputCollection => new IDTSInputCollection100 { Facts = Ports(false) };
        public IDTSOutputCollection100 OutputCollection => new IDTSOutputCollection100 { Facts = Ports(true) };

        object[] Ports(bool ofOutputs) => (object[])AskOnce("ports", ofOutputs ? 1 : 0);

        public void IncrementPipelinePerfCounter(uint counter, uint difference) { } // Windows' counters

        public void FireError(int code, string subcomponent, string text, string helpFile, int helpContext,
            out bool cancel)
        {
            cancel = !FireError(code, subcomponent, text, helpFile, helpContext);
        }

        public string GetErrorDescription(int code) => (string)AskOnce("describe_error", code);
        public string GetIdentificationStringByID(int id) => (string)AskOnce("identify", id);

        // Scripts ask these things on every row.
        object AskOnce(string question, int about)
        {
            object answer;
            if (!answers.TryGetValue(question + about, out answer))
                answers[question + about] = answer = Channel.Ask(question, about);
            return answer;
        }
    }

    public class IDTSComponentMetaData130 : IDTSComponentMetaData100 { }

    public class IDTSRuntimeConnectionCollection100
    {
        public IDTSRuntimeConnection100 this[object role]
        {
            get
            {
                var manager = new Runtime.ConnectionManager(Channel.Ask("role", role));
                return new IDTSRuntimeConnection100 { ConnectionManager = manager };
            }
        }
    }

    public class IDTSRuntimeConnection100
    {
        public IDTSConnectionManager100 ConnectionManager { get; internal set; }
    }

    // A port is its id, name and columns; a column is its id, name, lineage id and type.
    public abstract class Described
    {
        internal object[] Facts;

        public int ID => (int)Facts[0];
        public string Name => (string)Facts[1];
    }

    public abstract class DescribedColumn : Described
    {
        public int LineageID => (int)Facts[2];
        public DataType DataType => (DataType)(int)Facts[3];
        public int Length => (int)Facts[4];
        public int Precision => (int)Facts[5];
        public int Scale => (int)Facts[6];
        public int CodePage => (int)Facts[7];
    }

    public abstract class DescribedCollection<T> : IEnumerable where T : Described, new()
    {
        internal object[] Facts;
        IEnumerable<T> Items => Facts.Select(each => new T { Facts = (object[])each });

        public int Count => Facts.Length;
        public IEnumerator GetEnumerator() => Items.GetEnumerator();

        internal T Find(object index) =>
            index is int ? new T { Facts = (object[])Facts[(int)index] } : Items.First(each => index.Equals(each.Name));
        internal T WithId(int id) => Items.First(each => each.ID == id);
    }

    public class IDTSInputColumn100 : DescribedColumn { }
    public class IDTSOutputColumn100 : DescribedColumn { }

    public class IDTSInput100 : Described
    {
        public IDTSInputColumnCollection100 InputColumnCollection =>
            new IDTSInputColumnCollection100 { Facts = (object[])Facts[2] };
    }

    public class IDTSOutput100 : Described
    {
        public IDTSOutputColumnCollection100 OutputColumnCollection =>
            new IDTSOutputColumnCollection100 { Facts = (object[])Facts[2] };
    }

    // A saved assembly names these members with their exact types, so a generic one would not bind.
    public class IDTSInputCollection100 : DescribedCollection<IDTSInput100>
    {
        public IDTSInput100 this[object index] => Find(index);
        public IDTSInput100 GetObjectByID(int id) => WithId(id);
    }

    public class IDTSOutputCollection100 : DescribedCollection<IDTSOutput100>
    {
        public IDTSOutput100 this[object index] => Find(index);
        public IDTSOutput100 GetObjectByID(int id) => WithId(id);
    }

    public class IDTSInputColumnCollection100 : DescribedCollection<IDTSInputColumn100>
    {
        public IDTSInputColumn100 this[object index] => Find(index);
        public IDTSInputColumn100 GetObjectByID(int id) => WithId(id);
    }

    public class IDTSOutputColumnCollection100 : DescribedCollection<IDTSOutputColumn100>
    {
        public IDTSOutputColumn100 this[object index] => Find(index);
        public IDTSOutputColumn100 GetObjectByID(int id) => WithId(id);
    }
}
