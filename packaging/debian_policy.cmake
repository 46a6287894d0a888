# CPack runs this on the staged files, to apply Debian's policy on manual pages, copyright files and permissions.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/doc/slm/LICENSE ${share}/doc/slm/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/slm.1 COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
