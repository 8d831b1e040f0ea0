<?xml version='1.0' encoding='utf-8'?>
<dataset id="demo">
  <collection id="general">
    <doc origlang="en" id="one" domain="news">
      <src lang="en"><p><seg id="1">Go on.</seg><seg id="2">Stop&#33;</seg></p></src>
      <!-- <ref lang="de" translator="B"><p><seg id="1">Los.</seg></p></ref> -->
      <ref lang="de" translator="A"><p><seg id="2">Halt!</seg><seg id="1">Weiter.</seg></p></ref>
      <hyp language="de" system="ours"><p><seg id="1">Geh.</seg><seg id="2"/></p></hyp>
    </doc>
  </collection>
  <doc origlang="en" id="suite" testsuite="idioms"><src lang="en"><p><seg id="1">Break a leg.</seg></p></src></doc>
</dataset>
