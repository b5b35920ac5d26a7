from dataclasses import dataclass

import pytest

from tests.support import flows_database
from tests.support.catalog import InstalledCatalog, running_agent
from tests.support.dashboard import Visitor, running_dashboard
from tests.support.flows import REDIRECT, Flow
from tests.support.packages import bind, chain, for_loop, oledb, package, parameter, sequence, sql, variable

MARKUP = "<img src=x onerror=alert(1)>"
SECRET = "hunter2-hunter2"

TABLES = """
CREATE TABLE dbo.Customer (CustomerId int PRIMARY KEY, Region nvarchar(20));
CREATE TABLE dbo.Orders (OrderId int, Region nvarchar(20), Amount int);
CREATE TABLE dbo.Published (Day date CONSTRAINT pk_Published PRIMARY KEY);
CREATE TABLE dbo.Gate (IsOpen bit);
INSERT dbo.Customer VALUES (0, N'North'), (1, N'South'), (2, N'West');"""


def warehouse():
    return oledb("db", "Data Source=DW01;Initial Catalog=Sales;Integrated Security=SSPI")


def orders_flow():
    flow = Flow("Load orders")
    columns = {"OrderId": "I4", "CustomerId": "I4", "Amount": "I4"}
    orders = flow.read_file(r"C:\Work\orders.csv", columns, name="orders.csv", each={"on_error": REDIRECT})
    flow.write_file(orders.errors, r"C:\Work\rejects.txt", name="Rejects", columns=["Row"])
    query = "SELECT CustomerId, Region FROM dbo.Customer"
    known = flows_database.lookup(
        flow, orders, query, {"CustomerId": "CustomerId"}, {"Region": "WSTR,20"}, NoMatchBehavior=1
    )
    flows_database.destination(flow, known, "dbo.Orders", columns=["OrderId", "Region", "Amount"])
    flow.write_file(known.unmatched, r"C:\Work\unknown.csv", name="Unknown customers")
    return flow


def packages():
    flow, looped = orders_flow(), orders_flow()
    total = sql("Total a region", "db", "SELECT SUM(Amount) FROM dbo.Orders")
    steps = chain(
        sequence("Prepare", sql("Empty the staging table", "db", "TRUNCATE TABLE dbo.Orders")),
        flow.task(),
        for_loop("Each region", "@Region = 0", "@Region < 3", "@Region = @Region + 1", total),
        sql("Publish", "db", "INSERT dbo.Published VALUES (CAST(? AS date))", bind("$Package::Day", 130)),
    )
    wait = "WHILE NOT EXISTS (SELECT 1 FROM dbo.Gate) WAITFOR DELAY '00:00:00.1'"
    values = [parameter("Day", "2024-05-01"), parameter("ApiKey", sensitive=True), variable("Region", 0)]
    counter = variable("n", 0)
    return {
        "Load Sales.dtsx": package(warehouse(), values, flow.parts, steps, name="Load Sales"),
        "Twice.dtsx": package(
            warehouse(), counter, looped.parts, for_loop("Loop", "@n = 0", "@n < 2", "@n = @n + 1", looped.task())
        ),
        "Gated.dtsx": package(warehouse(), sql("Wait for the gate", "db", wait)),
        "Markup.dtsx": package(
            warehouse(), parameter("Note", MARKUP), sql(MARKUP.replace("=", " "), "db", f"THROW 50000, '{MARKUP}', 1")
        ),
    }


@dataclass
class Night:
    catalog: InstalledCatalog
    project: object
    home: object
    url: str
    succeeded: int
    failed: int
    markup: int

    def run(self, name, parameters=None, **options):
        return self.catalog.client.run(f"{self.project.path}/{name}", parameters, check=False, **options).execution_id


@pytest.fixture(scope="session")
def night(host, tmp_path_factory):
    """A catalog in which a load has succeeded once and then failed, and its dashboard."""
    home = tmp_path_factory.mktemp("dashboard")
    lines = (f"{n},{9 if n % 100 == 0 else n % 3},{'n/a' if n % 1000 == 1 else n % 70}\r\n" for n in range(12_000))
    (home / "orders.csv").write_bytes(("OrderId,CustomerId,Amount\r\n" + "".join(lines)).encode())
    with InstalledCatalog(host) as catalog:
        address = catalog.connection_string
        mappings = "--map-server", f"*={address}", "--map-path", rf"C:\Work={home}"
        with running_agent(address, home, "--workers", 1, *mappings), running_dashboard(address, home) as url:
            catalog.execute(TABLES)
            catalog.client.create_folder("Warehouse")
            night = Night(catalog, catalog.deploy(packages(), folder="Warehouse"), home, url, 0, 0, 0)
            catalog.client.create_environment("Warehouse", "Production", {"Note": MARKUP})
            catalog.client.set_variable("Warehouse", "Production", "Key", SECRET, sensitive=True)
            catalog.client.create_reference("Warehouse/Sales", "Production")
            catalog.client.set_parameter("Warehouse/Sales/Load Sales.dtsx", "ApiKey", variable="Key")
            night.markup = night.run("Markup.dtsx")
            night.succeeded, night.failed = (night.run("Load Sales.dtsx", environment="Production") for _ in range(2))
            night.secret, night.text = SECRET, MARKUP
            yield night


@pytest.fixture
def admin(night):
    return Visitor(night.url).signed_in(night.catalog)
