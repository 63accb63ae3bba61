"""A corpus's summary in words."""

from typing import Any


def describe(summary: dict[str, Any], slices: list[Any]) -> str:
    lines = []
    if files := summary.get("files"):
        lines.append(f"Read {files[0]}" + f" and {len(files) - 1:,} more" * (len(files) > 1))
    chosen = [f"text: {' + '.join(summary['text'])}"] if "text" in summary else []
    if "time" in summary:
        chosen.append(f"time: {summary['time']}")
    if settings := summary["settings"]:
        chosen.append(
            "own tokens" if settings["tokenized"] else f"language: {settings['language']}"
        )
        lines.append(f"{lines.pop()} ({'; '.join(chosen)})" if lines else "; ".join(chosen))
    documents = _counted(summary["rows_used"], "document")
    if summary["passages"] > summary["rows_used"]:
        documents += f" in {summary['passages']:,} passages"
    span = f"{slices[0]} to {slices[-1]}" if len(slices) > 1 else slices[0]
    words = _counted(summary["words"], "word")
    lines.append(f"{documents}, {words}, {_counted(len(slices), 'slice')}: {span}")
    if skipped := summary.get("files_skipped"):
        lines.append(
            f"Skipped {_counted(len(skipped), 'file')} of another kind, such as {skipped[0]}"
        )
    if left_out := summary["left_out"]:
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in left_out.items())
        lines.append(f"Left out {_counted(sum(left_out.values()), 'row')}: {reasons}")
    if strays := summary["stray_dates"]:
        lines.append(
            f"Stray dates: {', '.join(strays[:5])} (data.keep_stray_dates=true keeps them)"
        )
    if duplicates := summary.get("duplicates"):
        lines.append(f"Kept {_counted(duplicates, 'exact duplicate')} of earlier rows' text")
    return "\n".join(lines)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
