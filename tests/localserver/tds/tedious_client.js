// Drives the local server through tedious, and prints what came back as JSON. Its settings come as JSON on stdin.
const { Connection, Request, TYPES } = require("tedious");

const { port, password, database } = JSON.parse(require("fs").readFileSync(0));
const connection = new Connection({
  server: "localhost",
  authentication: { type: "default", options: { userName: "sa", password } },
  options: { port, database, trustServerCertificate: true, rowCollectionOnRequestCompletion: true },
});

const step = (start) => new Promise((done, fail) => start((error, ...rest) => (error ? fail(error) : done(rest))));

async function query(sql, prepare = () => {}) {
  const [, rows] = await step((callback) => {
    const request = new Request(sql, callback);
    prepare(request);
    connection.execSql(request);
  });
  return rows.map((row) => row.map((cell) => cell.value));
}

async function main() {
  const seen = {};
  await step((callback) => connection.connect(callback));
  seen.parameters = await query("SELECT @n + 1, @s, @d; SET @o = 5", (request) => {
    request.addParameter("n", TYPES.Int, 41);
    request.addParameter("s", TYPES.NVarChar, "ж😀");
    request.addParameter("d", TYPES.DateTime2, new Date("2024-02-29T01:02:03.456Z"));
    request.addOutputParameter("o", TYPES.Int);
    request.on("returnValue", (_, value) => (seen.output = value));
  });
  await step((callback) => {
    const load = connection.newBulkLoad("t", callback);
    load.addColumn("id", TYPES.Int, { nullable: false });
    load.addColumn("name", TYPES.NVarChar, { length: 10, nullable: true });
    connection.execBulkLoad(load, [[1, "a"], [2, null]]);
  });
  await step((callback) => connection.beginTransaction(callback));
  await query("DELETE t");
  await step((callback) => connection.rollbackTransaction(callback));
  seen.loaded = await query("SELECT * FROM t ORDER BY id");
  await step((callback) => connection.execSqlBatch(new Request("CREATE TABLE #kept (id int)", callback)));
  await step((callback) => connection.reset(callback));
  seen.afterReset = await query("SELECT OBJECT_ID('tempdb..#kept')");
  seen.cancelled = await query("WAITFOR DELAY '01:00'", (request) => request.setTimeout(200)).catch((e) => e.code);
  seen.columns = (await query("SELECT * FROM everything")).map((row) => row.filter((cell) => cell !== null).length);
  console.log(JSON.stringify(seen));
}

main().finally(() => connection.close());
