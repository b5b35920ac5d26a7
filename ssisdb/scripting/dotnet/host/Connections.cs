// Connection managers.
using System;
using System.Collections;
using System.Data.SqlClient;
using System.Linq;
using Ssisdb;

namespace Microsoft.SqlServer.Dts.Runtime.Wrapper
{
    public class IDTSConnectionManager100
    {
        internal object[] Facts;

        public string Name { get { return (string)Facts[0]; } }
        public string ID { get { return (string)Facts[1]; } }
        public string CreationName { get { return (string)Facts[2]; } }
        public string Description { get { return (string)Channel.Ask("property", Name, "Description"); } }

        public string ConnectionString
        {
            get { return (string)Channel.Ask("property", Name, "ConnectionString"); }
            set { Channel.Ask("set_property", Name, "ConnectionString", value); }
        }

        public object AcquireConnection(object transaction)
        {
            var answer = (object[])Channel.Ask("acquire", Name, transaction != null);
            return (bool)answer[0] ? Open((string)answer[1]) : answer[1];
        }

        public void ReleaseConnection(object connection)
        {
            if (connection is IDisposable)
                ((IDisposable)connection).Dispose();
        }

        static object Open(string connectionString)
        {
            var connection = new SqlConnection(connectionString);
            Channel.DisposeAfterScript(connection);
            connection.Open();
            return connection;
        }
    }
}

namespace Microsoft.SqlServer.Dts.Runtime
{
    public class ConnectionManager : Wrapper.IDTSConnectionManager100
    {
        internal ConnectionManager(object reference) { Facts = (object[])Channel.Ask("connection", reference); }
        public DtsProperties Properties { get { return new DtsProperties(); } }
    }

    public class DtsProperties
    {
        public DtsProperty this[object name] { get { return new DtsProperty { Name = (string)name }; } }
    }

    public class DtsProperty
    {
        public string Name { get; internal set; }
        public object GetValue(object owner) { return Channel.Ask("property", ((ConnectionManager)owner).Name, Name); }

        public void SetValue(object owner, object value)
        {
            Channel.Ask("set_property", ((ConnectionManager)owner).Name, Name, Values.Export(value));
        }
    }

    public class Connections : IEnumerable
    {
        static string[] Names { get { return Channel.AskList<string>("connections"); } }

        public ConnectionManager this[object index]
        {
            get { return new ConnectionManager(index is int ? Names[(int)index] : index); }
        }

        public int Count { get { return Names.Length; } }
        public bool Contains(object index) { return Names.Contains(index); }
        IEnumerator IEnumerable.GetEnumerator() { return GetEnumerator(); }

        public ConnectionEnumerator GetEnumerator()
        {
            return new ConnectionEnumerator { Items = Names.Select(name => this[name]).ToArray().GetEnumerator() };
        }
    }

    public class ConnectionEnumerator : DtsEnumerator
    {
        public ConnectionManager Current { get { return (ConnectionManager)Items.Current; } }
    }
}
