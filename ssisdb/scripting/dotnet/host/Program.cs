// The process in which scripts run. Each byte on standard input opens one more channel to Python.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Ssisdb
{
    static class Program
    {
        const int StackBytes = 8 << 20;
        const BindingFlags Statics = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
        static readonly Dictionary<string, Type[]> loaded = new Dictionary<string, Type[]>();

        static void Main(string[] arguments)
        {
            // Lines end as on Windows. TextWriter reads this once, as soon as a method that names it is compiled.
            typeof(Environment).GetField("nl", Statics).SetValue(null, "\r\n");
            Listen(arguments[0]);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Listen(string address)
        {
            Mappings.FirstFolder = Environment.CurrentDirectory;
            var requests = Console.OpenStandardInput();
            Console.SetIn(TextReader.Null);
            Console.SetOut(TextWriter.Null);
            while (requests.ReadByte() >= 0)
            {
                var socket = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
                socket.Connect(new UnixDomainSocketEndPoint(address));
                new Thread(new Channel(socket).Serve, StackBytes) { IsBackground = true }.Start();
            }
            Process.GetCurrentProcess().Kill(); // Python is gone, and an orderly exit would wait for the scripts.
        }

        internal static object Handle(Channel channel, string request, object[] a)
        {
            switch (request)
            {
                case "task":
                    try { return TaskRun.Run(Begin(a), (string)a[2], (object[])a[3]); }
                    finally { channel.EndScript(); }
                case "close":
                    try { return channel.Component.Handle(request, a); }
                    finally { channel.EndScript(); }
                case "component":
                    channel.Component = new ComponentRun(Begin(a), (string)a[2], (object[])a[3], (object[])a[4]);
                    return null;
                case "items":
                    var items = a[0] as IEnumerable;
                    return items == null ? null : items.Cast<object>().Select(Values.Export).ToArray();
                case "table":
                    return Values.Describe(a[0]);
                default:
                    return channel.Component.Handle(request, a);
            }
        }

        static Type[] Begin(object[] a)
        {
            Thread.CurrentThread.CurrentCulture = CultureInfo.GetCultureInfo((int)a[1]);
            Type[] types;
            lock (loaded)
            {
                if (loaded.TryGetValue((string)a[0], out types))
                    return types;
                types = Assembly.Load(File.ReadAllBytes((string)a[0])).GetTypes();
                // Every run starts with fresh static fields, so a script that has any is loaded anew.
                if (!types.Any(KeepsState))
                    loaded[(string)a[0]] = types;
            }
            return types;
        }

        static bool KeepsState(Type type)
        {
            var generated = new[] { "My", "Properties" };
            return !type.FullName.Contains("<") && !(type.Namespace ?? "").Split('.').Any(generated.Contains)
                && type.GetFields(Statics).Any(field => !field.IsLiteral && field.Name != "Dts"
                    && field.Name[0] != '<');
        }
    }
}
