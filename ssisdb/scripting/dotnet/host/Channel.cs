// One conversation with Python: it sends a request, and answers questions until the request is done.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Sockets;
using System.Reflection;
using System.Threading;
using Microsoft.SqlServer.Dts.Runtime;

namespace Ssisdb
{
    sealed class Channel
    {
        // It follows a script into the threads and tasks that it starts.
        static readonly AsyncLocal<Channel> current = new AsyncLocal<Channel>();

        readonly Stream stream;
        readonly BinaryReader reader;
        readonly BinaryWriter writer;
        readonly List<IDisposable> opened = new List<IDisposable>();
        bool serving;
        public ComponentRun Component;

        public Channel(Socket socket)
        {
            stream = new NetworkStream(socket, true);
            reader = new BinaryReader(new BufferedStream(stream));
            writer = new BinaryWriter(new BufferedStream(stream));
        }

        public void Serve()
        {
            current.Value = this;
            try
            {
                while (true)
                {
                    var request = (object[])Values.Read(reader);
                    Values.Release((object[])request[2]);
                    serving = true;
                    var answer = Answer((string)request[0], (object[])request[1]);
                    lock (this)
                    {
                        serving = false;
                        Send(answer);
                    }
                }
            }
            catch (IOException)
            {
                stream.Dispose();
            }
        }

        object[] Answer(string request, object[] arguments)
        {
            try
            {
                return new[] { "done", Program.Handle(this, request, arguments) };
            }
            catch (Exception error)
            {
                while (error is TargetInvocationException && error.InnerException != null)
                    error = error.InnerException;
                return new object[] { "failed", error.ToString() };
            }
        }

        public static object Ask(params object[] question)
        {
            var channel = current.Value;
            object[] answer;
            lock (channel)
            {
                if (!channel.serving)
                    throw new InvalidOperationException("The script's task has already ended.");
                channel.Send(question);
                answer = (object[])Values.Read(channel.reader);
            }
            if (answer.Length > 1)
                throw new DtsRuntimeException((string)answer[0], (int)answer[1]);
            return answer[0];
        }

        public static T[] AskList<T>(params object[] question)
        {
            return ((object[])Ask(question)).Cast<T>().ToArray();
        }

        // Scripts often leave this to SSIS, and an open transaction would keep its locks.
        public static void DisposeAfterScript(IDisposable connection)
        {
            lock (current.Value)
                current.Value.opened.Add(connection);
        }

        public void EndScript()
        {
            Component = null;
            opened.ForEach(connection => connection.Dispose());
            opened.Clear();
        }

        void Send(object[] message)
        {
            Values.Write(writer, message);
            writer.Flush();
        }
    }
}
