"""The `--help` of a typer command. typer's own names Python's types, such as `<bool>`."""

from typing import Any

from typer.core import TyperCommand


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_name(each) for each in self.params if _is_argument(each))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        params: list[Any] = self.get_params(ctx)
        for title, is_argument in ("Arguments", True), ("Options", False):
            listed = [p for p in params if _is_argument(p) == is_argument and not p.hidden]
            if listed:
                with formatter.section(title):
                    formatter.write_dl([(_name(each), _meaning(each)) for each in listed])


def _is_argument(param: Any) -> bool:
    return bool(param.param_type_name == "argument")


def _name(param: Any) -> str:
    value: str = param.metavar or param.name.upper()
    if _is_argument(param):
        value += "..." * (param.nargs != 1 and not value.endswith("..."))
        return value if param.required or value.startswith("[") else f"[{value}]"
    spellings = ", ".join([*sorted(param.opts, key=len), *param.secondary_opts])
    return spellings if param.is_flag else f"{spellings} {value}"


def _meaning(param: Any) -> str:
    default = param.show_default if isinstance(param.show_default, str) else param.default
    is_shown = param.show_default and type(default) in (str, int, float) and default != ""
    return (param.help or "") + (f" [default: {default}]" if is_shown else "")
