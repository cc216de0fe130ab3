from django.urls import path, re_path

from traces.evidence import pages as evidence
from traces.pages import lists, viewer
from traces.spans import pages as spans

urlpatterns = [
    path("failures/", lists.failure_list, name="inbox"),
    re_path(r"^failures/(?P<key>f-[0-9a-f]{10})/$", viewer.failure_page),
    path("traces/", lists.trace_list, name="traces"),
    path("traces/<slug:key>/", viewer.page, name="trace"),
    path("traces/<slug:key>/<int:place>/", viewer.page, name="trace"),
    path("traces/<slug:key>/compare/<slug:baseline_key>/", viewer.compare_page, name="compare"),
    path("bundles/<slug:key>/", viewer.page, name="bundle"),
    path("bundles/<slug:key>/<int:place>/", viewer.page, name="bundle"),
    path("evidence/", evidence.capture_list, name="captures"),
    path("evidence/<slug:key>/", evidence.capture_page, name="capture"),
    path("evidence/<slug:key>/export", evidence.export, name="capture-export"),
    path("spans/", spans.measurement_list, name="spans"),
    path("spans/<slug:key>/", spans.measurement_page, name="span"),
    path("review/<slug:key>/steps/from/<int:first>", viewer.step_list),
    path("review/<slug:key>/steps/<int:place>", viewer.step_parts),
    path("review/pictures/<str:name>", viewer.picture, name="picture"),
]
