<!-- The enclave's layout, which is part of its measurement. src/lib.rs mirrors the sizes. -->
<EnclaveConfiguration>
  <ProdID>0</ProdID>
  <ISVSVN>0</ISVSVN>
  <StackMaxSize>0x100000</StackMaxSize>
  <HeapMaxSize>0x10000000</HeapMaxSize>
  <TCSNum>8</TCSNum>
  <!-- A thread gives its TCS back after each call, so any number of threads can take turns. -->
  <TCSPolicy>1</TCSPolicy>
  <DisableDebug>1</DisableDebug>
  <!-- Without EXINFO the signing tool lays out all memory at the start, on every processor. With it, heap
       and stacks would grow page by page through the host. -->
  <MiscSelect>0</MiscSelect>
  <MiscMask>0xFFFFFFFF</MiscMask>
</EnclaveConfiguration>
