appId: dev.agentweb.shop
name: Order as a guest, in Maestro's format
tags:
  - smoke
env:
  PRODUCT: ${PRODUCT || 'Ocean Lamp'}
onFlowStart:
  - runFlow: parts/fresh-start.yaml
---
- scrollUntilVisible:
    element: ${PRODUCT}
- tapOn:
    text: Add
    childOf:
      id: product
      containsChild: ${PRODUCT}
- tapOn: Cart
- copyTextFrom:
    id: total
- assertTrue: ${Number(maestro.copiedText.replace(/[^\d.]/g, '')) > 0}
- tapOn:
    id: checkout
- tapOn:
    id: full_name
- inputRandomPersonName
- tapOn:
    id: phone
- inputText: (555) 010-0199
- tapOn:
    id: postcode
- inputText: 01234
- hideKeyboard
- tapOn: Place order
- assertVisible: Order placed.*
