<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-headscope-study">
    <comment>Headscope study</comment>
    <icon name="headscope"/>
    <glob pattern="*.headscope"/>
  </mime-type>
</mime-info>
