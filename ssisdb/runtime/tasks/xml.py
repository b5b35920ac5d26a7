"""The XML Task: Validate, XSLT, XPATH, Merge and Diff."""

from collections.abc import Iterator, Mapping
from enum import IntFlag
from io import StringIO
from typing import Any
from xml.sax.saxutils import escape

from lxml import etree

from ssisdb.datatypes.variables import value_text
from ssisdb.dtsx.details import ValidationType, XmlOperation, XmlSourceType, XPathOperation
from ssisdb.dtsx.xml import Element, parse_xml
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext
from ssisdb.runtime.xml_operands import operand_document, operand_text, select_in_document

FAILED = 0xC002F304
_MICROSOFT_XSLT = "urn:schemas-microsoft-com:xslt"
_EXSLT = "http://exslt.org/common"


class DiffOptions(IntFlag):
    IGNORE_CHILD_ORDER = 1
    IGNORE_COMMENTS = 2
    IGNORE_PI = 4
    IGNORE_WHITESPACE = 8
    IGNORE_NAMESPACES = 16
    IGNORE_PREFIXES = 32
    IGNORE_XML_DECL = 64
    IGNORE_DTD = 128


class XmlTask(Task):
    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties = context.properties
        operation = properties.choice("OperationType", XmlOperation.DIFF)
        if operation is XmlOperation.PATCH:
            yield Unsupported("The XML Task's Patch operation")
        if operation is XmlOperation.DIFF and properties.flag("SaveDiffGram"):
            yield Unsupported("Saving a DiffGram in the XML Task")
        places = [("SourceType", "Source"), ("SecondOperandType", "SecondOperand")]
        for kind, name in places + [("DestinationType", "Destination")] * properties.flag("SaveOperationResult"):
            if _kind(context, kind) is XmlSourceType.VARIABLE and properties.text(name):
                context.variables.find(properties.text(name))
            elif _kind(context, kind) is XmlSourceType.FILE_CONNECTION and properties.text(name):
                context.connection(properties.text(name)).require("FILE", "FLATFILE")

    def execute(self, context: TaskContext) -> None:
        operation = context.properties.choice("OperationType", XmlOperation.DIFF)
        source = operand_document(context, context.properties, "SourceType", "Source")
        failure = None
        try:
            if operation is XmlOperation.VALIDATE:
                result, failure = _validate(context, source)
            elif operation is XmlOperation.XSLT:
                _transform(context, source)
                return
            elif operation is XmlOperation.XPATH:
                result = self._select(context, source)
            elif operation is XmlOperation.MERGE:
                result = self._merge(context, source)
            elif operation is XmlOperation.DIFF:
                result, failure = _compare(context, source)
            else:
                raise Unsupported("The XML Task's Patch operation")
        except etree.LxmlError as error:
            raise SsisError(f"The XML operation ({operation.name}) failed: {error}", FAILED) from None
        _save(context, result, result.encode())
        if failure:
            raise SsisError(failure, FAILED)

    def _xpath(self, source: Element, path: str) -> Any:
        saved = self.definition.details
        namespaces = {prefix: name for prefix, name in saved.items() if prefix} if isinstance(saved, Mapping) else {}
        return select_in_document(source, path, namespaces)

    def _select(self, context: TaskContext, source: Element) -> str:
        found = self._xpath(source, _second_text(context))
        if not isinstance(found, list):
            return value_text(found)
        if context.properties.choice("XPathOperation", XPathOperation.EVALUATION) is not XPathOperation.NODE_LIST:
            return "\r\n".join(node if isinstance(node, str) else node.xpath("string()") for node in found)
        parts = (
            escape(n) if isinstance(n, str) else etree.tostring(n, encoding="unicode", with_tail=False) for n in found
        )
        fragment = "".join(parts)
        return (
            f"<ResultRootNode>{fragment}</ResultRootNode>"
            if context.properties.flag("PutResultInOneNode")
            else fragment
        )

    def _merge(self, context: TaskContext, source: Element) -> str:
        path = operand_text(context, context.properties, "XPathStringSourceType", "XPathStringSource").strip()
        found = self._xpath(source, path) if path else [source]
        if not (isinstance(found, list) and found and isinstance(found[0], Element)):
            raise SsisError(f"The XPath {path} finds no element to merge into.", FAILED)
        found[0].extend(list(_second_document(context)))
        return etree.tostring(source.getroottree(), encoding="unicode")


def _kind(context: TaskContext, property: str) -> XmlSourceType:
    default = XmlSourceType.FILE_CONNECTION if property == "DestinationType" else XmlSourceType.DIRECT_INPUT
    return context.properties.choice(property, default)


def _second_text(context: TaskContext) -> str:
    return operand_text(context, context.properties, "SecondOperandType", "SecondOperand")


def _second_document(context: TaskContext) -> Element:
    return operand_document(context, context.properties, "SecondOperandType", "SecondOperand")


def _save(context: TaskContext, text: str, data: bytes) -> None:
    properties = context.properties
    if not properties.flag("SaveOperationResult"):
        return
    if _kind(context, "DestinationType") is XmlSourceType.VARIABLE:
        context.variables.find(properties.text("Destination")).assign(text)
        return
    path = context.connection(properties.text("Destination")).path()
    try:
        with path.open("wb" if properties.flag("OverwriteDestination") else "xb") as file:
            file.write(data)
    except FileExistsError:
        raise SsisError(f"{path} already exists, and OverwriteDestination is off.", FAILED) from None
    except OSError as error:
        raise SsisError(f"{path} cannot be written: {error.strerror}.", FAILED) from None


def _validate(context: TaskContext, source: Element) -> tuple[str, str | None]:
    properties = context.properties
    validator: Any
    if properties.choice("ValidationType", ValidationType.XSD) is ValidationType.DTD:
        declarations = _second_text(context)
        validator = etree.DTD(StringIO(declarations)) if declarations else source.getroottree().docinfo.internalDTD
    elif properties.text("SecondOperand"):
        validator = etree.XMLSchema(_second_document(context).getroottree())
    else:
        validator = None
    if validator is None:
        raise SsisError("There is nothing to validate against. Give the schema as the second operand.", FAILED)
    valid = validator.validate(source)
    problems = list(validator.error_log)
    result = str(valid).lower()
    if properties.flag("ValidationDetails"):
        report = etree.Element("root")
        summary = etree.SubElement(report, "metadata")
        for name, value in {"result": result, "errors": len(problems), "warnings": 0}.items():
            etree.SubElement(summary, name).text = str(value)
        messages = etree.SubElement(report, "messages")
        for problem in problems:
            etree.SubElement(
                messages, "error", line=str(problem.line), position=str(problem.column)
            ).text = problem.message
        result = etree.tostring(report, encoding="unicode", pretty_print=True)
    if valid or not properties.flag("FailOnValidationFail"):
        return result, None
    return result, f"The document is not valid. Line {problems[0].line}: {problems[0].message}"


def _transform(context: TaskContext, source: Element) -> None:
    sheet = _second_document(context)
    if sheet.xpath("//ms:script", namespaces={"ms": _MICROSOFT_XSLT}):
        raise Unsupported("msxsl:script in a style sheet")
    # EXSLT has the same node-set function.
    text = etree.tostring(sheet, encoding="unicode").replace(f'="{_MICROSOFT_XSLT}"', f'="{_EXSLT}"')
    place, sheet = sheet.getroottree().docinfo.URL, parse_xml(text, "The style sheet")
    sheet.getroottree().docinfo.URL = place
    transform = etree.XSLT(sheet, access_control=etree.XSLTAccessControl.DENY_ALL)
    try:
        result: Any = transform(source.getroottree())
    except etree.XSLTApplyError:
        causes = dict.fromkeys(entry.message.strip() for entry in transform.error_log)
        raise SsisError(f"The style sheet failed: {'; '.join(list(causes)[:5])}", FAILED) from None
    _save(context, str(result), bytes(result))


def _compare(context: TaskContext, source: Element) -> tuple[str, str | None]:
    saved = context.properties.text("DiffOptions")
    options = DiffOptions(int(saved) if saved.isdecimal() else 0)
    for option in DiffOptions:  # The designer saves their names.
        if str(option.name).replace("_", "") in saved.upper():
            options |= option
    other = _second_document(context)
    same = etree.tostring(source) == etree.tostring(other) or _canonical(source, options) == _canonical(other, options)
    failed = not same and context.properties.flag("FailOnDifference")
    return str(same), "The two documents differ." if failed else None


def _canonical(root: Element, options: DiffOptions) -> str:
    """Text that is equal for elements that count as equal. Blanks between elements never count."""
    any_order = DiffOptions.IGNORE_CHILD_ORDER in options
    any_blanks = DiffOptions.IGNORE_WHITESPACE in options
    any_namespace = DiffOptions.IGNORE_NAMESPACES in options
    any_prefix = any_namespace or DiffOptions.IGNORE_PREFIXES in options
    any_comment, any_instruction = DiffOptions.IGNORE_COMMENTS in options, DiffOptions.IGNORE_PI in options

    def name(text: str) -> str:
        return text.rpartition("}")[2] if any_namespace else text

    def quoted(text: str) -> str:
        return repr(" ".join(text.split()) if any_blanks else text)

    def spelled(element: Element) -> str:
        children, text = [], element.text or ""
        for child in element:
            is_element = isinstance(child.tag, str)
            if is_element or not (any_comment if isinstance(child, etree._Comment) else any_instruction):
                if text.strip():
                    children.append(quoted(text))
                children.append(spelled(child) if is_element else quoted(str(child)))
                text = ""
            text += child.tail or ""
        if text.strip():
            children.append(quoted(text))
        if any_order:
            children.sort()
        items = element.items()
        attributes = " ".join(sorted([f"{name(key)}={quoted(value)}" for key, value in items])) if items else ""
        return f"<{None if any_prefix else element.prefix} {name(str(element.tag))} {attributes}>{''.join(children)}</>"

    return spelled(root)
