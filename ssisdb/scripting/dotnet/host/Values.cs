// Values on the wire: a tag, which is a TypeCode where there is one, then the value. codec.py is the other half.
using System;
using System.Collections.Generic;
using System.Data;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;

namespace Ssisdb
{
    static class Values
    {
        const byte Bytes = 20, List = 21, Unique = 22, Time = 23, Offset = 24, Table = 25;

        // Objects stay here, and Python holds their numbers.
        static readonly Dictionary<int, object> objects = new Dictionary<int, object>();
        static int lastNumber;

        sealed class Reference
        {
            public object Target;
        }

        // Marks a script's value, so that an array of its own is not taken for part of a message.
        public static object Export(object value)
        {
            return value != null && Tag(value.GetType()) == 1 ? new Reference { Target = value } : value;
        }

        public static void Release(object[] numbers)
        {
            lock (objects)
                foreach (int number in numbers)
                    objects.Remove(number);
        }

        // An enumeration has the code of its number, and becomes that, as it does on its way through COM.
        static byte Tag(Type type)
        {
            return type == typeof(byte[]) ? Bytes : type == typeof(Guid) ? Unique : type == typeof(TimeSpan) ? Time
                : type == typeof(DateTimeOffset) ? Offset : (byte)Type.GetTypeCode(type);
        }

        static Type TypeOf(int tag)
        {
            return tag == Bytes ? typeof(byte[]) : tag == Unique ? typeof(Guid) : tag == Time ? typeof(TimeSpan)
                : tag == Offset ? typeof(DateTimeOffset) : Type.GetType("System." + (TypeCode)tag);
        }

        public static object[] Describe(object data)
        {
            var tables = data as DataSet;
            var table = tables != null && tables.Tables.Count > 0 ? tables.Tables[0] : data as DataTable;
            if (table == null)
                return null;
            var columns = table.Columns.Cast<DataColumn>().ToArray();
            var rows = table.Rows.Cast<DataRow>().Where(row => row.RowState != DataRowState.Deleted);
            return new object[]
            {
                columns.Select(column => (object)column.ColumnName).ToArray(),
                columns.Select(column => (object)(int)Tag(column.DataType)).ToArray(),
                rows.Select(row => (object)row.ItemArray.Select(Export).ToArray()).ToArray(),
            };
        }

        public static void Write(BinaryWriter writer, object value)
        {
            var tag = value == null ? (byte)0 : value is object[] ? List : Tag(value.GetType());
            writer.Write(tag);
            switch (tag)
            {
                case 0: case 2: break;
                case 1:
                    var target = ((Reference)value).Target;
                    lock (objects)
                    {
                        objects[++lastNumber] = target;
                        writer.Write(lastNumber);
                    }
                    WriteBytes(writer, Encoding.UTF8.GetBytes(target.GetType().ToString()));
                    break;
                case 12: writer.Write((ulong)value); break;
                case 13: case 14: writer.Write(Convert.ToDouble(value)); break;
                case 15: case 18: case Unique:
                    WriteBytes(writer, Encoding.UTF8.GetBytes(Convert.ToString(value, CultureInfo.InvariantCulture)));
                    break;
                case 16: writer.Write(((DateTime)value).Ticks); break;
                case Time: writer.Write(((TimeSpan)value).Ticks); break;
                case Offset:
                    writer.Write(((DateTimeOffset)value).UtcTicks);
                    writer.Write((long)((DateTimeOffset)value).Offset.TotalMinutes);
                    break;
                case Bytes: WriteBytes(writer, (byte[])value); break;
                case List:
                    writer.Write(((object[])value).Length);
                    foreach (var item in (object[])value)
                        Write(writer, item);
                    break;
                default: writer.Write(Convert.ToInt64(value)); break;
            }
        }

        public static object Read(BinaryReader reader)
        {
            var tag = reader.ReadByte();
            switch (tag)
            {
                case 0: return null;
                case 1:
                    var number = reader.ReadInt32();
                    lock (objects)
                        return objects[number];
                case 2: return DBNull.Value;
                case 12: return reader.ReadUInt64();
                case 13: return (float)reader.ReadDouble();
                case 14: return reader.ReadDouble();
                case 15: return decimal.Parse(ReadText(reader), CultureInfo.InvariantCulture);
                case 16: return new DateTime(reader.ReadInt64());
                case 18: return ReadText(reader);
                case Bytes: return reader.ReadBytes(reader.ReadInt32());
                case Unique: return new Guid(ReadText(reader));
                case Time: return new TimeSpan(reader.ReadInt64());
                case Offset:
                    var utc = new DateTimeOffset(reader.ReadInt64(), TimeSpan.Zero);
                    return utc.ToOffset(TimeSpan.FromMinutes(reader.ReadInt64()));
                case List:
                    var items = new object[reader.ReadInt32()];
                    for (var at = 0; at < items.Length; at++)
                        items[at] = Read(reader);
                    return items;
                case Table: return ReadTable((object[])Read(reader), (object[])Read(reader), reader);
                default: return Convert.ChangeType(reader.ReadInt64(), (TypeCode)tag);
            }
        }

        // Returns an object, so that a script without recordsets never loads System.Data.
        static object ReadTable(object[] names, object[] tags, BinaryReader reader)
        {
            var tables = new DataSet();
            var table = tables.Tables.Add("Table");
            for (var at = 0; at < names.Length; at++)
            {
                var name = (string)names[at];
                for (var suffix = 1; table.Columns.Contains(name); suffix++)
                    name = (string)names[at] + suffix;
                table.Columns.Add(name, TypeOf((int)tags[at]));
            }
            table.BeginLoadData();
            var row = new object[names.Length];
            for (var count = reader.ReadInt32(); count > 0; count--)
            {
                for (var at = 0; at < row.Length; at++)
                    row[at] = Read(reader);
                table.LoadDataRow(row, true);
            }
            table.EndLoadData();
            return tables;
        }

        static void WriteBytes(BinaryWriter writer, byte[] bytes)
        {
            writer.Write(bytes.Length);
            writer.Write(bytes);
        }

        static string ReadText(BinaryReader reader)
        {
            return Encoding.UTF8.GetString(reader.ReadBytes(reader.ReadInt32()));
        }
    }
}
