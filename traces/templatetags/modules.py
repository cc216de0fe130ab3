import posixpath
import re
from functools import cache
from pathlib import Path

from django import template
from django.contrib.staticfiles import finders
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()

_IMPORT = re.compile(r'^(?:import|\}) .*?"(\.[^"]+\.js)";$', re.MULTILINE)


@register.simple_tag
@cache
def module(name: str) -> SafeString:
    """A script with all that it imports, which a browser would otherwise discover one level at a time."""
    needed = [name]
    for each in needed:
        imported = _IMPORT.findall(Path(str(finders.find(each))).read_text())
        found = (posixpath.normpath(posixpath.join(each, "..", path)) for path in imported)
        needed += [path for path in dict.fromkeys(found) if path not in needed]
    links = format_html_join("", '<link rel="modulepreload" href="{}">', ([static(n)] for n in needed[1:]))
    return format_html('<script type="module" src="{}"></script>{}', static(name), links)
