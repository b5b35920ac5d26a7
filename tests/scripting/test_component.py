from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

from ssisdb.datatypes.moments import seventh_digit, with_seventh_digit
from ssisdb.runtime.events import EventName
from tests.support.flows import REDIRECT, Flow
from tests.support.packages import file_connection, variable
from tests.support.scripts import ScriptComponent, needs_mono

pytestmark = needs_mono


def test_every_type_and_null_crosses_both_ways():
    precise = with_seventh_digit(datetime(9999, 12, 31, 23, 59, 59, 999999), 9)
    samples = {
        "BOOL": True,
        "I1": -128,
        "I2": -2,
        "I4": 2**31 - 1,
        "I8": -(2**63),
        "UI1": 255,
        "UI2": 65535,
        "UI4": 2**32 - 1,
        "UI8": 2**64 - 1,
        "R4": 0.25,
        "R8": 0.1,
        "CY": Decimal("-1.2345"),
        "NUMERIC,28,10": Decimal("123456789012345678.0123456789"),
        "DECIMAL,2": Decimal("0.05"),
        "STR,5,1252": "café",
        "WSTR,5": "",
        "WSTR,9": "Zoë 🏔",
        "BYTES,3": b"\0\xff",
        "GUID": UUID(int=0xABCDEF),
        "DBDATE": date(1, 1, 1),
        "DBTIME": time(23, 59, 58),
        "DBTIME2,3": time(1, 2, 3, 456000),
        "DATE": datetime(1899, 12, 30, 1),
        "DBTIMESTAMP": datetime(1753, 1, 1, 0, 0, 0, 3000),
        "DBTIMESTAMP2,7": precise,
        "DBTIMESTAMPOFFSET,7": datetime(2024, 1, 1, 5, tzinfo=timezone(-timedelta(hours=9, minutes=30))),
    }
    types = {f"c{at}": type for at, type in enumerate(samples)}
    rows = [tuple(samples.values()), (None,) * len(samples)] * 2
    flow = Flow(batch_rows=3)
    script = ScriptComponent(flow)
    script.input(flow.rows(types, rows), read=types)
    output = script.output("Output 0", {f"{name}_copy": type for name, type in types.items()}, synchronous=True)
    copies = " ".join(f"if (!Row.{name}_IsNull) Row.{name}_copy = Row.{name};" for name in types)
    script.code(f"public override void Input0_ProcessInputRow(Input0Buffer Row) {{ {copies} }}")
    flow.collect(output)
    found = flow.run().rows()
    assert found == [row * 2 for row in rows]
    assert seventh_digit(found[0][-2]) == 9 and found[0][-1].utcoffset() == rows[0][-1].utcoffset()


def test_rows_are_changed_in_place_and_directed_to_outputs():
    flow = Flow(batch_rows=2)
    script = ScriptComponent(flow, variables={"Limit": "Int32", "Count": "Int32"}, write=["Count"])
    source = flow.rows({"id": "I4", "name": "WSTR,5"}, [(1, "a"), (2, "b"), (3, None), (4, "d"), (5, "e")])
    script.input(source, read=["id"], write=["name"])
    flow.collect(script.output("Low", {"half": "NUMERIC,5,1"}, synchronous=True, group=1), "low")
    flow.collect(script.output("High", synchronous=True, group=1), "high")
    script.code("""
        int count;
        public override void Input0_ProcessInputRow(Input0Buffer Row) {
            count++;
            if (Row.id == 1) Row.name = Row.name.ToUpper() + "é";
            if (Row.id == 4) Row.name_IsNull = true;
            Row.half = Row.id / 4m;
            if (Row.id <= Variables.Limit) Row.DirectRowToLow(); else if (Row.id < 5) Row.DirectRowToHigh();
        }
        public override void PostExecute() { Variables.Count = count; }""")
    ran = flow.run(variable("Limit", 2), variable("Count", 0))
    assert ran.rows("low") == [(1, "Aé", Decimal("0.3")), (2, "b", Decimal("0.5"))]
    assert ran.rows("high") == [(3, None), (4, None)]
    assert ran.variables["Count"] == 5


def test_a_source_sends_batches_to_several_outputs_with_blobs():
    flow = Flow(batch_rows=1500)
    script = ScriptComponent(flow)
    flow.collect(script.output("Numbers", {"n": "I4", "text": "WSTR,9"}), "numbers")
    flow.collect(script.output("Blobs", {"image": "IMAGE", "wide": "NTEXT", "narrow": "TEXT,1252"}), "blobs")
    script.code("""public override void CreateNewOutputRows() {
        for (int n = 0; n < 4000; n++) {
            NumbersBuffer.AddRow();
            NumbersBuffer.n = n;
            if (n % 2 == 0) NumbersBuffer.text = "#" + n; }
        BlobsBuffer.AddRow();
        BlobsBuffer.image.AddBlobData(new byte[] { 1 });
        BlobsBuffer.image.AddBlobData(new byte[] { 2, 3 }, 1);
        BlobsBuffer.wide.AddBlobData(System.Text.Encoding.Unicode.GetBytes("Zoë"));
        BlobsBuffer.narrow.AddBlobData(new byte[] { 0x80 });
        BlobsBuffer.AddRow(); }""")
    ran = flow.run()
    assert ran.rows("numbers") == [(n, None if n % 2 else f"#{n}") for n in range(4000)]
    assert ran.rows("blobs") == [(b"\1\2", "Zoë", "€"), (None, None, None)]


@pytest.mark.parametrize(("rows", "total"), [([("ab",), (None,), ("é",)], 6), ([], 0)])
def test_an_asynchronous_transformation_adds_its_row_at_the_end(rows, total):
    flow = Flow(batch_rows=2)
    script = ScriptComponent(flow)
    script.input(flow.rows({"text": "NTEXT"}, rows), read=["text"])
    flow.collect(script.output("Total", {"bytes": "I4"}))
    script.code("""int total;
        public override void Input0_ProcessInput(Input0Buffer Buffer) {
            while (Buffer.NextRow()) total += Buffer.text.GetBlobData(0, (int)Buffer.text.Length).Length;
            if (Buffer.EndOfRowset()) { TotalBuffer.AddRow(); TotalBuffer.bytes = total; } }""")
    assert flow.run().rows() == [(total,)]


def test_a_destination_writes_the_errors_of_its_source_through_a_connection(tmp_path):
    (tmp_path / "in.csv").write_bytes(b"n\r\n1\r\nx\r\n")
    flow = Flow()
    source = flow.read_file("C:\\Data\\in.csv", {"n": "I4"}, each={"on_error": REDIRECT})
    flow.collect(source)
    script = ScriptComponent(flow, connections=["Log"])
    script.input(source.errors, read=["ErrorCode", "ErrorColumn"])
    script.code("""System.IO.StreamWriter log;
        public override void AcquireConnections(object t) {
            log = new System.IO.StreamWriter((string)Connections.Log.AcquireConnection(t)); }
        public override void Input0_ProcessInputRow(Input0Buffer Row) {
            var column = ((IDTSComponentMetaData130)ComponentMetaData).GetIdentificationStringByID(Row.ErrorColumn);
            log.WriteLine(column + ": " + ComponentMetaData.GetErrorDescription(Row.ErrorCode)); }
        public override void ReleaseConnections() {
            log.Close();
            bool again = true;
            ComponentMetaData.FireInformation(0, ComponentMetaData.Name, "closed", "", 0, ref again); }""")
    ran = flow.run(file_connection("Log", "C:\\Data\\log.txt"), paths={"C:\\Data": tmp_path})
    assert ran.rows() == [(1,)] and "closed" in ran.texts(EventName.INFORMATION)
    assert (tmp_path / "log.txt").read_text() == (
        "Read.Outputs[Flat File Source Output].Columns[n]: The value cannot be converted to the column's type.\n"
    )


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (None, "ColumnIsNullException: The column which has a null value"),
        (1, "DoesNotFitBufferException"),
        (2, 'the column "text" a value that'),
        (3, 'the column "amount" a value that'),
    ],
)
def test_a_value_that_does_not_fit_fails_the_flow(case, message):
    flow = Flow()
    script = ScriptComponent(flow)
    script.input(flow.rows({"which": "I4"}, [(case,)]), read=["which"])
    flow.collect(script.output("Output 0", {"text": "STR,2,1252", "amount": "NUMERIC,3,1"}, synchronous=True))
    script.code("""public override void Input0_ProcessInputRow(Input0Buffer Row) {
        if (Row.which == 1) Row.text = "abc"; else if (Row.which == 2) Row.text = "я"; else Row.amount = 100; }""")
    assert message in flow.run().failure


def test_a_script_can_walk_its_own_columns():
    flow = Flow()
    script = ScriptComponent(flow)
    script.input(flow.rows({"id": "I4", "name": "WSTR,5"}, [(1, "a")]), read=["id", "name"])
    flow.collect(script.output("Output 0", {"all": "WSTR,99"}, synchronous=True))
    script.code("""public override void Input0_ProcessInputRow(Input0Buffer Row) {
        var text = ComponentMetaData.OutputCollection["Output 0"].OutputColumnCollection[0].Name + ":";
        foreach (IDTSInputColumn100 column in ComponentMetaData.InputCollection[0].InputColumnCollection)
            text += $" {column.DataType}({column.Length})={Row.GetType().GetProperty(column.Name).GetValue(Row)}";
        Row.all = text; }""")
    assert flow.run().rows() == [(1, "a", "all: DT_I4(0)=1 DT_WSTR(5)=a")]
