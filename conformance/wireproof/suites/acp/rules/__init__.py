"""The rules of ACP v1, one area a module. Numbers are the ends of the requirement ids."""
