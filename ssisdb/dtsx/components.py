"""Reads the components and paths of a Data Flow Task."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ssisdb.datatypes.types import DataType, Kind
from ssisdb.dtsx.kinds import component_kind
from ssisdb.dtsx.pipeline import Column, Component, Disposition, ExternalColumn, Path, Pipeline, Port
from ssisdb.dtsx.properties import Properties
from ssisdb.dtsx.saved import Saved, is_sealed, reference, unescape
from ssisdb.dtsx.scripts import read_component_script
from ssisdb.dtsx.xml import Element, Malformed

_KINDS = {kind.name.lower(): kind for kind in Kind} | {"datetime": Kind.FILETIME, "empty": Kind.NULL}
_DISPOSITIONS: dict[str | None, Disposition] = {member.value: member for member in Disposition}
_DISPOSITIONS[None] = Disposition.NOT_USED
_REFERENCE = re.compile(r"#\{(Package.*?\]|[^{}]*:invalid)\}")
_PACKAGE_CONNECTION = re.compile(r"Package\.ConnectionManagers\[(.*)\]")
_NO_PROPERTIES = Properties()


def read_pipeline(element: Element) -> Pipeline:
    return _Reader().pipeline(element)


class _Numbers(dict[str | None, int]):
    """Formats 2 and 3 number their objects; later ones name them by a path, which gets the next number here."""

    def __missing__(self, saved: str | None) -> int:
        number = int(saved) if saved and saved.isdecimal() else len(self) + 1 if saved else 0
        self[saved] = number
        return number


class _Reader:
    def __init__(self) -> None:
        self.numbers = _Numbers()
        self.produced: dict[int, Column] = {}
        self.current: Element | None = None

    def pipeline(self, element: Element) -> Pipeline:
        elements = list(_grandchildren(element, "components"))
        try:
            # An input column takes its name and type from the output column that feeds it, wherever that is saved.
            outputs = [tuple(map(self.port, _grandchildren(component, "outputs"))) for component in elements]
            components = tuple(map(self.component, elements, outputs))
        except (KeyError, ValueError) as error:
            at = element if self.current is None else self.current
            raise Malformed(at, f"an attribute of this {at.tag!s} has an unknown value: {error}.") from None
        labels = {port.id: f"{component.name}.{port.name}" for component in components for port in component.outputs}
        inputs = {port.id for component in components for port in component.inputs}
        paths = []
        for path in _grandchildren(element, "paths"):
            start, end = self.numbers[path.get("startId")], self.numbers[path.get("endId")]
            if start not in labels or end not in inputs:
                raise Malformed(path, "this path does not join an output to an input.")
            saved = path.get("refId", "").partition(".Paths[")[2]
            id_string = f"Paths[{saved}" if saved else f"Paths[{labels[start]}]"
            paths.append(Path(name=path.get("name", ""), id_string=id_string, output=start, input=end))
        return Pipeline(components=components, paths=tuple(paths))

    def component(self, element: Element, outputs: tuple[Port, ...]) -> Component:
        saved = Saved(element)
        arrays: dict[str, list[str]] = {}
        values = self.values(_grandchildren(element, "properties"), arrays)
        kind = component_kind(values.get("UserComponentTypeName") or saved.required("componentClassID"))
        script = read_component_script(element, values, arrays) if kind == "ScriptComponentHost" else None
        locale_id = saved.integer("localeId", -1)
        return Component(
            id=self.identify(element),
            name=saved.text("name"),
            kind=kind,
            properties=Properties(values),
            connections={
                connection.get("name", ""): _connection(saved_id)
                for connection in _grandchildren(element, "connections")
                if (saved_id := connection.get("connectionManagerID"))
            },
            inputs=tuple(map(self.port, _grandchildren(element, "inputs"))),
            outputs=outputs,
            locale_id=locale_id if locale_id > 0 else None,
            validate_external_metadata=saved.flag("validateExternalMetadata", True),
            details=script,
        )

    def port(self, element: Element) -> Port:
        parts = {child.tag: child for child in element}
        external = dict(map(self.external_column, _children(parts.get("externalMetadataColumns"))))
        columns = [self.output_column(child, external) for child in _children(parts.get("outputColumns"))]
        columns += [self.input_column(child, external) for child in _children(parts.get("inputColumns"))]
        self.current = element
        get = dict(element.items()).get
        return Port(
            id=self.identify(element),
            name=get("name", ""),
            columns=tuple(columns),
            external_columns=tuple(external.values()),
            properties=Properties(self.values(_children(parts.get("properties")), {})),
            on_error=_DISPOSITIONS[get("errorRowDisposition")],
            on_truncation=_DISPOSITIONS[get("truncationRowDisposition")],
            is_error_output=get("isErrorOut", "").lower() == "true",
            is_sorted=get("isSorted", "").lower() == "true",
            synchronous_input=self.numbers[get("synchronousInputId")] or None,
            exclusion_group=int(get("exclusionGroup", 0)),
        )

    def external_column(self, element: Element) -> tuple[str | None, ExternalColumn]:
        self.current = element
        get = dict(element.items()).get
        kind = _data_type(get("dataType"), get("length"), get("precision"), get("scale"), get("codePage"))
        column = ExternalColumn(name=get("name", ""), type=kind, properties=self.column_properties(element))
        return get("refId") or get("id"), column

    def output_column(self, element: Element, external: dict[str | None, ExternalColumn]) -> Column:
        self.current = element
        get = dict(element.items()).get
        saved_id = get("refId") or get("id")
        column = Column(
            id=self.numbers[saved_id],
            lineage_id=self.numbers[get("lineageId") or saved_id],
            name=get("name", ""),
            type=_data_type(get("dataType"), get("length"), get("precision"), get("scale"), get("codePage")),
            properties=self.column_properties(element),
            external=external.get(get("externalMetadataColumnId")),
            on_error=_DISPOSITIONS[get("errorRowDisposition")],
            on_truncation=_DISPOSITIONS[get("truncationRowDisposition")],
            sort_key_position=int(get("sortKeyPosition", 0)),
            comparison_flags=int(get("comparisonFlags", 0)),
            special_flags=int(get("specialFlags", 0)),
        )
        self.produced[column.lineage_id] = column
        return column

    def input_column(self, element: Element, external: dict[str | None, ExternalColumn]) -> Column:
        self.current = element
        get = dict(element.items()).get
        lineage_id = self.numbers[get("lineageId")]
        source = self.produced.get(lineage_id)
        if source is None:  # Its source was deleted; validation says so.
            cached = (get(f"cached{name}") for name in ("DataType", "Length", "Precision", "Scale", "Codepage"))
            source = Column(id=0, lineage_id=0, name=get("cachedName", ""), type=_data_type(*cached))
        return Column(
            id=self.numbers[get("refId") or get("id")],
            lineage_id=lineage_id,
            name=source.name,
            type=source.type,
            properties=self.column_properties(element),
            external=external.get(get("externalMetadataColumnId")),
            on_error=_DISPOSITIONS[get("errorRowDisposition")],
            on_truncation=_DISPOSITIONS[get("truncationRowDisposition")],
            writable=get("usageType") == "readWrite",
            sort_key_position=source.sort_key_position,
            comparison_flags=source.comparison_flags,
        )

    def column_properties(self, element: Element) -> Properties:
        if not len(element):
            return _NO_PROPERTIES
        return Properties(self.values(element.iter("property"), {}))

    def values(self, properties: Iterable[Element], arrays: dict[str, list[str]]) -> dict[str, str]:
        values = {}
        for element in properties:
            name, text = element.get("name", ""), element.text or ""
            if len(element):
                if not is_sealed(element):
                    arrays[name] = [item.text or "" for item in element.iter("arrayElement")]
                continue
            if "_x" in text and element.get("state") == "escaped":
                text = unescape(text)
            if "#{" in text and element.get("containsID") == "true" and name != "FriendlyExpression":
                whole = name != "Expression" and _REFERENCE.fullmatch(text)
                text = _REFERENCE.sub(lambda match: f"#{self.numbers[match[1]]}", text)
                text = text.removeprefix("#") if whole and name != "ParameterMap" else text
            values[name] = text
        return values

    def identify(self, element: Element) -> int:
        return self.numbers[element.get("refId") or element.get("id")]


def _children(element: Element | None) -> Iterable[Element]:
    return () if element is None else element.iterchildren("*")


def _grandchildren(element: Element, wrapper: str) -> Iterable[Element]:
    return _children(next(element.iterchildren(wrapper), None))


def _connection(saved: str) -> str:
    match = _PACKAGE_CONNECTION.fullmatch(saved)
    return match[1] if match else reference(saved)


@lru_cache(maxsize=1024)
def _data_type(name: str | None, *sizes: str | None) -> DataType:
    return DataType(_KINDS[(name or "empty").lower()], *(int(size or 0) for size in sizes))
