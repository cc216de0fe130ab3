from django.urls import path

from agentweb.accounts.pages import managing, passwords, shared

urlpatterns = [
    path("sign-in/", passwords.sign_in, name="sign-in"),
    path("sign-out/", passwords.sign_out, name="sign-out"),
    path("join/<str:secret>/", passwords.join, name="join"),
    path("account/tokens/", managing.own_tokens, name="tokens"),
    path("account/password/", passwords.change_password, name="password"),
    path("team/members/", managing.members, name="members"),
    path("team/audit/", managing.audit_log, name="audit"),
    path("team/webhook/", managing.webhook, name="webhook"),
    path("shared/<str:secret>/", shared.page),
    path("shared/<str:secret>/<int:place>/", shared.page),
    path("shared/<str:secret>/steps/from/<int:first>", shared.step_list),
    path("shared/<str:secret>/steps/<int:place>", shared.step_parts),
    path("shared/<str:secret>/pictures/<str:name>", shared.picture),
    path("shared/<str:secret>/trees/<str:dump_file>/ask", shared.tree),
    path("shared/<str:secret>/trees/<str:dump_file>/<str:windows_file>/ask", shared.tree),
    path("shared/<str:secret>/logs/<str:name>", shared.log),
]
