vim.filetype.add({ extension = { rules = "ruledsl" } })
vim.lsp.config("ruledsl", { cmd = { "ruledsl", "lsp" }, filetypes = { "ruledsl" }, root_markers = { ".git" } })
vim.lsp.enable("ruledsl")
vim.api.nvim_create_autocmd("FileType", { pattern = "ruledsl", command = [[setlocal commentstring=#\ %s]] })
