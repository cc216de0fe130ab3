appId: dev.agentweb.shop
---
- launchApp:
    clearState: true
- tapOn: Continue as guest
